# The reference z-scores, by listing every shuffle. Keep bins to about six nodes.

# Lists of nodes: going up the distinct degrees, a bin closes once it has `least` nodes.
proc ref_bins {degrees least} {
    set bins {}
    set open {}
    foreach degree [lsort -real -unique $degrees] {
        lappend open {*}[lsearch -all -exact -real $degrees $degree]
        if {[llength $open] < $least} continue
        lappend bins $open
        set open {}
    }
    lreplace $bins end end [concat [lindex $bins end] $open]
}

# Σ weight · value, for each order of the values.
proc shuffled_sums {weights values} {
    if {![llength $weights]} { return 0.0 }
    set sums {}
    foreach i [range [llength $values]] value $values {
        foreach rest [shuffled_sums [lrange $weights 1 end] [lreplace $values $i $i]] {
            lappend sums [expr {[lindex $weights 0] * $value + $rest}]
        }
    }
    return $sums
}

# One z or NULL for each node. Bins are shuffled independently, so their variances add.
proc ref_zscores {filter signal bins} {
    lmap node [range [llength $signal]] row $filter {
        set excess 0.0
        set variance 0.0
        foreach bin $bins {
            set others [lsearch -all -inline -not -exact $bin $node]
            set sums [shuffled_sums [lmap j $others {lindex $row $j}] \
                          [lmap j $others {lindex $signal $j}]]
            set mean [expr {[tcl::mathop::+ {*}$sums] / [llength $sums]}]
            set excess [expr {$excess + [lindex $sums 0] - $mean}]
            foreach sum $sums { set variance [expr {$variance + ($sum - $mean) ** 2 / [llength $sums]}] }
        }
        expr {$variance < 1e-26 ? "NULL" : $excess / sqrt($variance)}
    }
}

# One node's z from its row of H, for bins of any size. By Wald and Wolfowitz, a sum of weight · value
# over a bin's shuffles has the variance Σ (weight - mean)² · Σ (value - mean)² / (size - 1).
proc ref_zscore_by_moments {row signal bins node} {
    set excess 0.0
    set variance 0.0
    foreach bin $bins {
        set others [lsearch -all -inline -not -exact $bin $node]
        lassign [lmap vector [list $row $signal] {
            set part [lmap j $others {lindex $vector $j}]
            set mean [expr {[tcl::mathop::+ 0.0 {*}$part] / [llength $part]}]
            lmap x $part {expr {$x - $mean}}
        }] weights values
        foreach weight $weights value $values { set excess [expr {$excess + $weight * $value}] }
        set variance [expr {
            $variance + ([ref_norm $weights] * [ref_norm $values]) ** 2 / ([llength $others] - 1)}]
    }
    expr {$excess / sqrt($variance)}
}

# The nodes by falling key, with NULL last. Keys that agree to 11 decimals are in order of node.
proc ref_ranked {keys} {
    set keyed [lmap node [range [llength $keys]] key $keys {
        list $node [expr {$key eq "NULL" ? -Inf : round($key * 1e11)}]
    }]
    lmap pair [lsort -real -decreasing -index 1 $keyed] {lindex $pair 0}
}
