# Runs a statement with its first, second, third ... allocation or disk operation failing.

set FAULT_MESSAGES {
    memory {/^(\w+: )?out of memory$/}
    full   {/(database or disk is full|disk I.O error)$/}
    io     {/disk I.O error$/}
}

# Everything that a write may change, by way of the extension.
proc contents_of_db {} {
    lmap table [db eval {
        SELECT name FROM sqlite_schema WHERE name IN ('h', 'few', 'made', 'renamed')
    }] {
        list $table [db eval "SELECT diff_check('$table'), diff_options('$table')"] \
            [db eval "SELECT * FROM $table"]
    }
}

# do_fault_test NAME KIND FILE SQL ?-state script? ?-setup sql? ?-retry sql? ?-runs 25?
# Each run starts from a copy of FILE, on a new connection. It must give the usual answer or the
# fault's error, and leave the state as it was before the statement or as it is after. The same
# connection must then work, and leave no allocation behind when it closes. A fault strikes once,
# and in another run persists. Unless the effort is long, at most `runs` places are tried.
proc do_fault_test {name kind file sql args} {
    set options [take_options args [list -state {} -setup {} -retry $sql -runs 25]]
    dict for {option value} $options { set [string range $option 1 end] $value }
    do_expect_test $name {
        need_linux
        restore_db $file
        set before [eval $state]
        start_fault_run $file $setup
        fault_arm $kind 0 0
        set answer [db eval $sql]
        set chances [fault_disarm]
        catchsql COMMIT
        set after [eval $state]
        set places [lrange [shuffled [range $chances]] 0 [effort $runs-1 end]]
        expect {$chances > 0}
        foreach place $places {
            foreach persists [effort [random_int 0 1] {0 1}] {
                try {
                    run_with_fault
                } trap MISMATCH {message} - on error {message} {
                    fault_disarm
                    throw MISMATCH "$message\nat fault $place + 1 of $chances (persists: $persists)"
                }
            }
        }
    }
}

# Returns the allocations that are live while no connection is open.
proc start_fault_run {file setup} {
    restore_db $file
    db close
    set live [live_allocations]
    open_db db
    db eval {SELECT count(*) FROM sqlite_schema}
    db eval $setup
    return $live
}

proc run_with_fault {} {
    foreach name {kind file sql setup retry state place persists answer before after} {
        upvar $name $name
    }
    set live [start_fault_run $file $setup]
    fault_arm $kind [expr {$place + 1}] $persists
    lassign [catchsql $sql] failed result
    fault_disarm
    catchsql COMMIT
    if {$failed} {
        expect_equal $result [dict get $::FAULT_MESSAGES $kind]
        if {[set found [eval $state]] ne $after || $state eq ""} {
            expect_equal $found $before
            set result [db eval $retry]
        } else {
            set result $answer
        }
    }
    expect_near $result $answer
    expect_equal [eval $state] $after
    db close
    set leaked [expr {[live_allocations] - $live}]
    open_db db
    expect {$leaked == 0}
}
