# The reference Laplacians and resolvent, straight from their definitions.
#
# With a large alpha and weights far apart, elimination in doubles loses more digits than the
# extension is allowed to. So this works on integers that count units of 2^-256, and rounds once.

set LAPLACIANS {combinatorial normalized forward backward}
set FIXED_ONE [expr {1 << 256}]

proc to_fixed {x} { expr {entier($x * 2.0 ** 256)} }
proc from_fixed {matrix} { lmap row $matrix {lmap x $row {expr {double($x) / 2.0 ** 256}}} }

# A self-loop is one entry on the diagonal, so it counts once in the degree.
proc ref_adjacency {graph} {
    set size [dict get $graph size]
    set matrix [lrepeat $size [lrepeat $size 0.0]]
    foreach edge [dict get $graph edges] {
        lassign $edge a b weight
        lset matrix $a $b $weight
        if {![dict exists $graph directed]} { lset matrix $b $a $weight }
    }
    return $matrix
}

proc ref_degrees {graph} {
    lmap row [ref_adjacency $graph] {tcl::mathop::+ {*}$row}
}

proc fixed_laplacian {graph kind} {
    set one $::FIXED_ONE
    set adjacency [lmap row [ref_adjacency $graph] {lmap weight $row {to_fixed $weight}}]
    set degrees [lmap row $adjacency {tcl::mathop::+ {*}$row}]
    if {[dict exists $graph directed]} {
        return [fixed_directed_laplacian $adjacency $degrees $kind]
    }
    set nodes [range [llength $degrees]]
    lmap i $nodes row $adjacency d_i $degrees {
        lmap j $nodes a $row d_j $degrees {
            if {$d_i == 0 || ($a == 0 && $i != $j)} {
                expr 0
            } else {
                switch $kind {
                    combinatorial { expr {($i == $j) * $d_i - $a} }
                    normalized { expr {($i == $j) * $one - $a * $one / isqrt($d_i * $d_j)} }
                    forward { expr {($i == $j) * $one - $a * $one / $d_j} }
                    backward { expr {($i == $j) * $one - $a * $one / $d_i} }
                    default { error "no Laplacian is named $kind" }
                }
            }
        }
    }
}

# Gauss-Jordan elimination. It needs no row exchanges on I + alpha L, an M-matrix.
proc fixed_inverse {matrix} {
    set size [llength $matrix]
    set rows [lmap row $matrix unit [matrix_identity $size] {
        concat $row [vector_scale $::FIXED_ONE $unit]
    }]
    foreach i [range $size] {
        set pivot [lindex $rows $i $i]
        set pivot_row [lmap x [lindex $rows $i] {expr {($x << 256) / $pivot}}]
        set rows [lmap row $rows {
            set factor [lindex $row $i]
            if {$factor == 0} {
                set row
            } else {
                lmap x $row y $pivot_row {expr {$y == 0 ? $x : $x - ($factor * $y >> 256)}}
            }
        }]
        lset rows $i $pivot_row
    }
    lmap row $rows {lrange $row $size end}
}

proc ref_laplacian {graph {kind combinatorial}} {
    from_fixed [fixed_laplacian $graph $kind]
}

# (I + alpha L)^-1, in time cubic in the size: keep to a few dozen nodes.
proc ref_resolvent {graph {alpha 1} {kind combinatorial}} {
    set alpha [to_fixed $alpha]
    set identity [matrix_identity [dict get $graph size]]
    from_fixed [fixed_inverse [lmap row [fixed_laplacian $graph $kind] unit $identity {
        lmap x $row delta $unit {expr {$delta * $::FIXED_ONE + ($alpha * $x >> 256)}}
    }]]
}
