# The reference search and votes.

# Integers ascending, then text bytewise. Labels are ordered the same way.
proc in_key_order {keys} {
    set integers {}
    set texts {}
    foreach key $keys {
        lappend [expr {[regexp {^(0|-?[1-9][0-9]*)$} $key] ? "integers" : "texts"}] $key
    }
    concat [lsort -integer $integers] [lsort -ascii $texts]
}

# From {id distance id distance ...} in any order, the first k in the same form. A tie is the
# nearest row left and all within 1e-9 of it; its rows share that distance and go in key order.
proc ref_nearest {distances {k Inf}} {
    set sorted [lsort -stride 2 -index 1 -real $distances]
    set rows {}
    set next 0
    while {$next < [llength $sorted] && $next < 2 * $k} {
        set nearest [lindex $sorted $next+1]
        set tied {}
        while {$next < [llength $sorted] && [lindex $sorted $next+1] <= $nearest * (1 + 1e-9)} {
            lappend tied [lindex $sorted $next]
            incr next 2
        }
        foreach id [in_key_order $tied] { lappend rows $id $nearest }
    }
    lrange $rows 0 [expr {min(2 * $k, [llength $rows]) - 1}]
}

# `signals` is a dict from id to vector.
proc ref_knn {filter signals query {k Inf} {norm 2}} {
    ref_nearest [dict map {id signal} $signals {ref_distance $filter $query $signal $norm}] $k
}

# From {label distance ...}, nearest first, the winner and its share of the vote.
proc ref_vote {voters {vote uniform}} {
    if {![llength $voters]} { return {NULL NULL} }
    set scores {}
    set total 0.0
    foreach {label distance} $voters {
        if {$vote eq "uniform"} {
            set weight 1.0
        } elseif {[lindex $voters 1] == 0} {
            set weight [expr {$distance == 0}]
        } else {
            set weight [expr {1.0 / $distance}]
        }
        if {![dict exists $scores $label]} { dict set scores $label 0.0 }
        dict set scores $label [expr {[dict get $scores $label] + $weight}]
        set total [expr {$total + $weight}]
    }
    # The sort is stable, and labels entered the dict by their nearest members.
    lassign [lsort -stride 2 -index 1 -real -decreasing $scores] winner score
    list $winner [expr {$score / $total}]
}
