# Graphs whose geometry is known in closed form, and dense references for the rest.

set PI [expr {acos(-1)}]

proc graph_of_pairs {size pairs} {
    dict create size $size edges [lmap pair $pairs {list {*}$pair 1.0}]
}

proc cycle_graph {size} {
    graph_of_pairs $size [lmap a [range $size] {list $a [expr {($a + 1) % $size}]}]
}

proc star_graph {leaves} {
    graph_of_pairs [expr {$leaves + 1}] [lmap a [range $leaves] {list 0 [expr {$a + 1}]}]
}

proc hypercube_graph {dimensions} {
    set pairs {}
    foreach a [range [expr {1 << $dimensions}]] {
        foreach bit [range $dimensions] {
            if {!($a >> $bit & 1)} { lappend pairs [list $a [expr {$a | 1 << $bit}]] }
        }
    }
    graph_of_pairs [expr {1 << $dimensions}] $pairs
}

# One that has no node of degree 0, but may be disconnected, bipartite or self-looped.
proc walkable_graph {size args} {
    set bipartite [random_int 0 1]
    awkward_graph $size -lone 0 -bipartite $bipartite -loops [expr {$bipartite ? 0 : 2}] {*}$args
}

proc random_pair {graph} {
    lrange [shuffled [range [dict get $graph size]]] 0 1
}

# The resistances and hitting times from each node of a connected graph to `target`, as two lists.
proc ref_to_target {graph target} {
    set grounded [lmap row [lreplace [fixed_laplacian $graph combinatorial] $target $target] {
        lreplace $row $target $target
    }]
    set green [from_fixed [fixed_inverse $grounded]]
    set resistances [lmap i [range [llength $green]] {lindex $green $i $i}]
    set times [matrix_apply $green [lreplace [ref_degrees $graph] $target $target]]
    list [linsert $resistances $target 0.0] [linsert $times $target 0.0]
}

# The lengths of the shortest paths from `source`, by Bellman and Ford's relaxation.
proc ref_geodesics {graph source} {
    set lengths [lreplace [lrepeat [dict get $graph size] Inf] $source $source 0.0]
    foreach round $lengths {
        foreach edge [dict get $graph edges] {
            lassign $edge a b weight
            foreach from [list $a $b] to [list $b $a] {
                set through [expr {[lindex $lengths $from] + 1 / $weight}]
                if {$through < [lindex $lengths $to]} { lset lengths $to $through }
            }
        }
    }
    return $lengths
}

# Σ w u uᵀ over every eigenpair but u₀, where `w` is a Tcl expression of the eigenvalue $x.
proc ref_node_kernel {graph w kind} {
    set degrees [ref_degrees $graph]
    set symmetric [expr {$kind eq "combinatorial" ? $kind : "normalized"}]
    set masses [lmap degree $degrees {expr {$kind eq "combinatorial" ? 1.0 : $degree}}]
    set total [tcl::mathop::+ {*}$masses]
    set first [lmap mass $masses {expr {sqrt($mass / $total)}}]
    set x 0.0
    set at_zero [expr $w]
    lmap row [ref_function $graph $w $symmetric] a $first {
        lmap entry $row b $first {
            expr {($entry - $at_zero * $a * $b) / ($kind eq $symmetric ? 1 : $a * $b)}
        }
    }
}

# The rows of diff_eigen, as a list of eigenvalues and a list of vectors.
proc eigenpairs_of {graph count {options ""}} {
    set values {}
    set vectors {}
    db eval {SELECT eigenvalue, signal FROM diff_eigen($graph, $count, $options)} {
        lappend values $eigenvalue
        lappend vectors [vector_of $graph $signal]
    }
    list $values $vectors
}
