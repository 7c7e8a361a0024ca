# Directed graphs: as in random.tcl, but with `directed` 1, and each edge {a b weight} from a to b.

# A graph of random_graph's, with each edge turned one way, the other or both. It has sinks, sources,
# cycles, self-loops and lone nodes.
proc random_digraph {size args} {
    set graph [awkward_graph $size {*}$args]
    set edges {}
    foreach edge [dict get $graph edges] {
        lassign $edge a b weight
        set way [random_int 1 5]
        if {$way <= 3 || $a == $b} { lappend edges [list $a $b $weight] }
        if {$way >= 3 && $a != $b} { lappend edges [list $b $a $weight] }
    }
    dict create size $size edges $edges directed 1
}

# A cycle through all the nodes, and `chords` more edges: one strong component.
proc strong_digraph {size chords {orders 0}} {
    set order [shuffled [range $size]]
    set pairs {}
    foreach a $order b [list {*}[lrange $order 1 end] [lindex $order 0]] { dict set pairs "$a $b" {} }
    foreach chord [range $chords] {
        dict set pairs "[random_choice $order] [random_choice $order]" {}
    }
    dict create size $size directed 1 edges [lmap pair [dict keys $pairs] {
        list {*}$pair [expr {10.0 ** ($orders * (rand() - 0.5))}]
    }]
}

# Both graphs, the second's nodes numbered after the first's, and some edges from first to second.
proc joined_digraphs {first second {bridges 2}} {
    set offset [dict get $first size]
    set pairs {}
    foreach bridge [range $bridges] {
        dict set pairs [list [random_int 0 [expr {$offset - 1}]] \
            [random_int $offset [expr {$offset + [dict get $second size] - 1}]]] {}
    }
    foreach edge [dict get $second edges] {
        lassign $edge a b weight
        dict lappend first edges [list [expr {$a + $offset}] [expr {$b + $offset}] $weight]
    }
    foreach pair [dict keys $pairs] { dict lappend first edges [list {*}$pair 1.0] }
    dict incr first size [dict get $second size]
}

# I - P or its transpose, for fixed_laplacian. P has a zero row where no edge leaves.
proc fixed_directed_laplacian {adjacency degrees kind} {
    set backward [lmap row $adjacency degree $degrees unit [matrix_identity [llength $degrees]] {
        lmap a $row delta $unit {
            expr {$delta * $::FIXED_ONE - ($a == 0 ? 0 : $a * $::FIXED_ONE / $degree)}
        }
    }]
    switch $kind {
        backward { return $backward }
        forward { return [matrix_transpose $backward] }
        default { error "a directed graph has no Laplacian named $kind" }
    }
}
