# The reference heat kernel, walk and pseudo-inverse, in the fixed point of laplacian.tcl, so that
# they hold for any time and for weights far apart. Keep to about a dozen nodes.

proc fixed_multiply {left right} {
    set columns [matrix_transpose $right]
    lmap row $left {lmap column $columns {
        set sum 0
        foreach a $row b $column { incr sum [expr {$a * $b}] }
        expr {$sum >> 256}
    }}
}

# I + factor * matrix
proc fixed_shifted {matrix factor} {
    lmap row $matrix unit [matrix_identity [llength $matrix]] {
        lmap x $row delta $unit {expr {$delta * $::FIXED_ONE + ($factor * $x >> 256)}}
    }
}

proc fixed_power {matrix exponent} {
    if {$exponent == 0} { return [fixed_shifted $matrix 0] }
    if {$exponent == 1} { return $matrix }
    set even [fixed_power [fixed_multiply $matrix $matrix] [expr {$exponent / 2}]]
    if {$exponent % 2} { fixed_multiply $even $matrix } else { set even }
}

# Eight terms of the Taylor series over a time so short that they are exact, then squaring.
proc ref_heat {graph t {kind combinatorial}} {
    set laplacian [fixed_laplacian $graph $kind]
    set steps 1
    set size [expr {$t * [ref_norm [join [from_fixed $laplacian]] 1]}]
    while {$size / $steps > 0.01} { set steps [expr {2 * $steps}] }
    set step [fixed_shifted $laplacian 0]
    foreach order {8 7 6 5 4 3 2 1} {
        set factor [expr {-[to_fixed $t] / ($steps * $order)}]
        set step [fixed_shifted [fixed_multiply $laplacian $step] $factor]
    }
    from_fixed [fixed_power $step $steps]
}

proc ref_walk {graph t {lazy 0} {kind forward}} {
    set move [expr {[to_fixed $lazy] - $::FIXED_ONE}]
    from_fixed [fixed_power [fixed_shifted [fixed_laplacian $graph $kind] $move] $t]
}

# With R = (I + aL)^-1 and a = 2^90, a R (I - R) responds with a^2 x / (1 + ax)^2: 0 or nearly 1/x.
proc ref_pinv {graph {kind combinatorial}} {
    set shifted [fixed_shifted [fixed_laplacian $graph $kind] [expr {$::FIXED_ONE << 90}]]
    set resolvent [fixed_inverse $shifted]
    set product [fixed_multiply $resolvent [fixed_shifted $resolvent [expr {-$::FIXED_ONE}]]]
    lmap row [from_fixed $product] {vector_scale [expr {2.0 ** 90}] $row}
}

# H v from the extension, for the graph `g`.
proc filtered {v options} {
    set signal [signal_of $v]
    vector_of g [db onecolumn {SELECT diff_apply('g', @signal, $options)}]
}

# Checks a signal and a distance on the graph `g` against the dense matrix `filter`.
proc expect_filter {filter options} {
    lassign [list [random_vector [llength $filter]] [random_vector [llength $filter]]] r s
    expect_signal [filtered $r $options] [matrix_apply $filter $r] $r
    lassign [list [signal_of $r] [signal_of $s]] r_signal s_signal
    expect_distance [db onecolumn {SELECT diff_distance('g', @r_signal, @s_signal, $options)}] \
        $filter $r $s
}

# A path whose weights rise by `ratio` at each step, so that the walk drifts one way.
proc graded_path {size ratio} {
    dict create size $size edges [lmap i [range [expr {$size - 1}]] {
        list $i [expr {$i + 1}] [expr {double($ratio) ** $i}]
    }]
}
