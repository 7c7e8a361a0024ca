# The reference norms and distances. A filter is a dense matrix H.

set P_NORMS {1 2 3 1.5 inf}
set NORMS [list {*}$P_NORMS cosine]

# Scaled by the largest entry, so that huge and tiny vectors keep their digits.
proc ref_norm {v {p 2}} {
    set largest 0.0
    foreach x $v { set largest [expr {max($largest, abs(double($x)))}] }
    if {$p eq "inf" || $largest == 0} { return $largest }
    set sum 0.0
    foreach x $v { set sum [expr {$sum + (abs($x) / $largest) ** $p}] }
    expr {$largest * $sum ** (1.0 / $p)}
}

# 1 - cos is half the squared distance between the directions, which does not cancel.
proc ref_cosine_distance {u v} {
    set lengths [list [ref_norm $u] [ref_norm $v]]
    if {0.0 in $lengths} { return 1.0 }
    set directions [lmap w [list $u $v] length $lengths {lmap x $w {expr {$x / $length}}}]
    expr {[ref_norm [vector_subtract {*}$directions]] ** 2 / 2}
}

proc ref_distance {filter r s {norm 2}} {
    if {$norm eq "cosine"} {
        return [ref_cosine_distance [matrix_apply $filter $r] [matrix_apply $filter $s]]
    }
    ref_norm [matrix_apply $filter [vector_subtract $r $s]] $norm
}

# The accuracy promised of a distance between r and s.
proc expect_distance {got filter r s {norm 2} {tolerance 1e-8}} {
    set expected [ref_distance $filter $r $s $norm]
    if {$norm eq "cosine"} {
        expect_near $got $expected -tolerance 0 -absolute $tolerance
    } else {
        set slack [expr {1e-12 * [ref_norm [vector_subtract $r $s] $norm]}]
        expect_near $got $expected -tolerance $tolerance -absolute $slack
    }
}

# The accuracy promised of a signal computed from `input`.
proc expect_signal {got expected input {tolerance 1e-8}} {
    expect_equal [llength $got] [llength $expected]
    set error [ref_norm [vector_subtract $got $expected]]
    set allowed [expr {$tolerance * max([ref_norm $expected], [ref_norm $input])}]
    if {$error > $allowed} { mismatch $got $expected "off by $error, where $allowed is allowed" }
}
