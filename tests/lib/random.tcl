# Seeded inputs. A graph is a dict: `size` nodes numbered from 0, and `edges`, a list of
# {a b weight} with each pair once. A vector is a list with one number per node.

# Any text is a seed.
proc random_seed {seed} {
    expr {srand([zlib crc32 $seed])}
}

# Both ends are included.
proc random_int {low high} {
    expr {$low + int(rand() * ($high - $low + 1))}
}

proc random_real {low high} {
    expr {$low + rand() * ($high - $low)}
}

proc random_choice {choices} {
    lindex $choices [expr {int(rand() * [llength $choices])}]
}

proc shuffled {items} {
    set keyed [lmap item $items {list [expr {rand()}] $item}]
    lmap pair [lsort -real -index 0 $keyed] {lindex $pair 1}
}

# 0, 1, ..., count - 1
proc range {count} {
    set numbers {}
    for {set i 0} {$i < $count} {incr i} { lappend numbers $i }
    return $numbers
}

# A graph with a spanning tree in each component, and more edges up to about the mean -degree.
#   -orders      weights spread over this many powers of ten around 1; 0 gives unit weights
#   -components  node i is in component i % components
#   -lone        this many of the last nodes have no edge
#   -loops       this many self-loops, at most
#   -bipartite   1 for no odd cycle
proc random_graph {size args} {
    set options [take_options args \
        {-degree 3 -orders 1 -components 1 -lone 0 -loops 0 -bipartite 0}]
    if {[llength $args]} { error "random_graph does not take $args" }
    dict for {name value} $options { set [string range $name 1 end] $value }
    set linked [expr {$size - $lone}]
    set pairs {}
    foreach b [range $linked] {
        set side($b) 0
        if {$b < $components} continue
        set a [expr {$b - $components * [random_int 1 [expr {$b / $components}]]}]
        set side($b) [expr {!$side($a)}]
        dict set pairs [list $a $b] {}
    }
    foreach attempt [range [expr {int($linked * ($degree - 2) / 2 * $components)}]] {
        set a [random_int 0 [expr {$linked - 1}]]
        set b [random_int 0 [expr {$linked - 1}]]
        if {$a == $b || ($a - $b) % $components || ($bipartite && $side($a) == $side($b))} continue
        dict set pairs [lsort -integer [list $a $b]] {}
    }
    foreach attempt [range $loops] {
        dict set pairs [lrepeat 2 [random_int 0 [expr {$linked - 1}]]] {}
    }
    dict create size $size edges [lmap pair [dict keys $pairs] {
        list {*}$pair [expr {10.0 ** ($orders * (rand() - 0.5))}]
    }]
}

# A graph with everything that trips a solver: components, lone nodes and self-loops.
proc awkward_graph {size args} {
    random_graph $size -components [random_int 1 3] -lone [random_int 0 2] \
        -loops [random_int 0 3] -degree [random_int 2 5] {*}$args
}

proc grid_graph {rows columns} {
    set size [expr {$rows * $columns}]
    set edges {}
    foreach a [range $size] {
        if {($a + 1) % $columns} { lappend edges [list $a [expr {$a + 1}] 1.0] }
        if {$a + $columns < $size} { lappend edges [list $a [expr {$a + $columns}] 1.0] }
    }
    dict create size $size edges $edges
}

# White noise in (-1, 1).
proc random_vector {size} {
    set vector {}
    for {set i 0} {$i < $size} {incr i} { lappend vector [expr {2 * rand() - 1}] }
    return $vector
}

# Zero but for at most `count` entries, drawn from `values`.
proc random_sparse_vector {size count {values 1}} {
    set vector [lrepeat $size 0]
    for {set i 0} {$i < $count} {incr i} {
        lset vector [expr {int(rand() * $size)}] [random_choice $values]
    }
    return $vector
}

# Two slow waves and a little noise, in (-2, 2): a few coordinates hold most of it.
proc random_smooth_vector {size} {
    lassign [random_vector 4] a b phase_a phase_b
    set vector {}
    for {set i 0} {$i < $size} {incr i} {
        set x [expr {6.0 * $i / $size}]
        lappend vector [expr {
            $a * sin($x + 3 * $phase_a) + 0.5 * $b * sin(2 * $x + 3 * $phase_b) + 0.02 * rand()
        }]
    }
    return $vector
}
