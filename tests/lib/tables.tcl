# Moves the graphs and vectors of random.tcl into and out of the connection `db`.

# Unlike `db transaction`, this leaves a transaction begun in SQL open.
proc in_savepoint {script} {
    db eval {SAVEPOINT filling}
    try { uplevel 1 $script } finally { db eval {RELEASE filling} }
}

# Tcl binds a value as a number only if it was last used as one.
proc typed {key} { if {[regexp {^(0|-?[1-9]\d*)$} $key]} { expr {$key + 0} } else { set key } }

# Replaces any table of that name.
proc create_graph {name graph {options ""}} {
    in_savepoint {
        db eval "DROP TABLE IF EXISTS $name; CREATE VIRTUAL TABLE $name USING diff_edges($options)"
        set lone [lrepeat [dict get $graph size] 1]
        foreach edge [dict get $graph edges] {
            lassign [lmap field $edge {typed $field}] a b weight
            db eval "INSERT INTO $name VALUES (\$a, \$b, \$weight + 0.0)"
            lset lone $a 0
            lset lone $b 0
        }
        foreach node [lsearch -all $lone 1] { db eval "INSERT INTO ${name}(src) VALUES ($node)" }
    }
}

# Replaces any table of that name. `signals` and `labels` are dicts by id.
proc create_signals {name options signals {labels {}}} {
    db eval "DROP TABLE IF EXISTS $name; CREATE VIRTUAL TABLE $name USING diff_signals($options)"
    insert_signals $name $signals $labels
}

proc insert_signals {name signals {labels {}}} {
    in_savepoint {
        dict for {id vector} $signals {
            set bytes [binary format q* $vector]
            set label [expr {[dict exists $labels $id] ? [dict get $labels $id] : ""}]
            set id [typed $id]
            db eval "INSERT OR REPLACE INTO ${name}(id, signal, label)
                     VALUES (\$id, diff_vector(@bytes, 'float64'), \$label)"
        }
    }
}

# A dict from the ids 1 to `count` to what `script` gives for each.
proc by_id {count script} {
    set values {}
    for {set id 1} {$id <= $count} {incr id} { dict set values $id [uplevel 1 $script] }
    return $values
}

# A dense signal with exactly these values, to bind as @name.
proc signal_of {vector} {
    set bytes [binary format q* $vector]
    db onecolumn {SELECT diff_vector(@bytes, 'float64')}
}

proc vector_of {graph signal} {
    binary scan [db onecolumn {SELECT diff_blob($graph, @signal, 'float64')}] q* vector
    return $vector
}

# One field of diff_info.
proc table_info {table field} {
    db onecolumn {SELECT json_extract(diff_info($table), '$.' || $field)}
}

# The instruction sets that this processor has.
proc instruction_sets {} {
    set current [db onecolumn {SELECT diff_config('simd')}]
    set usable [lmap name {portable avx2 avx512} {
        if {[catch {db eval {SELECT diff_config('simd', $name)}}]} continue
        set name
    }]
    db eval {SELECT diff_config('simd', $current)}
    return $usable
}
