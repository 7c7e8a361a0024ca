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
