# The reference for diff_affinity.

# The rows {src dst weight ...} in key order. `signals` is a dict from id to vector.
proc ref_affinity {filter signals k {density 0} {norm 2}} {
    set ids [in_key_order [dict keys $signals]]
    set diffused [dict map {id vector} $signals {matrix_apply $filter $vector}]
    dict for {id own} $diffused {
        set nearest [ref_nearest [dict map {other vector} [dict remove $diffused $id] {
            if {$norm eq "cosine"} {
                ref_cosine_distance $own $vector
            } else {
                ref_norm [vector_subtract $own $vector] $norm
            }
        }] $k]
        set sigma($id) [lindex $nearest end]
        set degree($id) 0.0
        foreach {other d} $nearest { set distance($id,$other) [set distance($other,$id) $d] }
    }
    set rows {}
    foreach a $ids place [range [llength $ids]] {
        foreach b [lrange $ids $place+1 end] {
            if {![info exists distance($a,$b)]} continue
            set d $distance($a,$b)
            set weight [expr {$d == 0 ? 1.0 : exp(-2 * ($d / hypot($sigma($a), $sigma($b))) ** 2)}]
            foreach end [list $a $b] { set degree($end) [expr {$degree($end) + $weight}] }
            lappend rows $a $b $weight
        }
    }
    concat {*}[lmap {a b weight} $rows {
        list $a $b [expr {$weight / ($degree($a) * $degree($b)) ** $density}]
    }]
}
