# Runs one suite in FOLDER, on behalf of run.tcl: tclsh harness.tcl SUITE FOLDER
#
# A suite is plain Tcl. It starts with the commands below, those of lib/*.tcl, and a connection
# `db` to an empty test.db with the extension loaded. NULL reads as the word NULL. SQL sees the
# caller's variables as $name, or as @name for a blob.

package require sqlite3
encoding system utf-8
fconfigure stdout -buffering line

set testdir [file dirname [file normalize [info script]]]
set root [file dirname $testdir]
set extension $env(DIFFUSION_EXTENSION)
set extra_seed [lindex [array get env DIFFUSION_SEED] 1]

# Connections

# Further arguments go to the sqlite3 command, such as -readonly 1.
proc open_db {handle {file test.db} args} {
    sqlite3 $handle $file {*}$args
    $handle nullvalue NULL
    $handle enable_load_extension 1
    $handle eval {SELECT load_extension($::extension); PRAGMA synchronous = OFF}
}

proc reopen_db {} {
    db close
    open_db db
}

# Starts again on an empty database, and runs `sql` there.
proc reset_db {{sql ""}} {
    db close
    file delete test.db test.db-journal test.db-wal test.db-shm
    open_db db
    uplevel 1 [list db eval $sql]
}

proc execsql {sql {handle db}} {
    uplevel 1 [list $handle eval $sql]
}

# Returns {0 rows} or {1 message}.
proc catchsql {sql {handle db}} {
    list [catch {uplevel 1 [list $handle eval $sql]} result] $result
}

# Returns `defaults`, a dict, with the leading "-name value" pairs of the list named by
# `args_name` moved into it.
proc take_options {args_name defaults} {
    upvar 1 $args_name words
    while {[dict exists $defaults [lindex $words 0]]} {
        set words [lassign $words name value]
        dict set defaults $name $value
    }
    return $defaults
}

# Expectations: each ends the test it is in unless it holds.

set expectations 0

proc abridged {text} {
    expr {[string length $text] > 600 ? "[string range $text 0 599] ..." : "$text"}
}

proc mismatch {got expected {note ""}} {
    set lines [list "expected: [abridged $expected]" "     got: [abridged $got]"]
    if {$note ne ""} { lappend lines $note }
    throw MISMATCH [join $lines \n]
}

proc expect {condition} {
    incr ::expectations
    if {![uplevel 1 [list expr $condition]]} {
        mismatch [uplevel 1 [list subst -nocommands $condition]] $condition
    }
}

# `expected` is the exact text, /a regular expression/, or ~/one that must not match/.
proc expect_equal {got expected} {
    incr ::expectations
    if {[regexp {^(~?)/(.*)/$} $expected -> negated pattern]} {
        if {[regexp -- $pattern $got] == ($negated ne "")} { mismatch $got $expected }
    } elseif {$got ne $expected} {
        mismatch $got $expected
    }
}

# expect_near GOT EXPECTED ?-tolerance 1e-8? ?-absolute 1e-12?
# Compares lists. A REAL may be off by tolerance * |expected| + absolute; all else is exact.
proc expect_near {got expected args} {
    incr ::expectations
    set options [take_options args {-tolerance 1e-8 -absolute 1e-12}]
    if {[llength $args]} { error "expect_near does not take $args" }
    if {[llength $got] != [llength $expected]} {
        mismatch $got $expected "[llength $got] values instead of [llength $expected]"
    }
    set index 0
    foreach a $got b $expected {
        if {$a ne $b && ![is_near $a $b {*}[dict values $options]]} {
            mismatch $got $expected "value $index is $a instead of $b ($options)"
        }
        incr index
    }
}

proc is_near {got expected tolerance absolute} {
    if {![string is double -strict $got] || [string is entier $got]} { return 0 }
    if {![string is double -strict $expected] || abs($expected) == Inf} { return 0 }
    expr {abs($got - $expected) <= $tolerance * abs($expected) + $absolute}
}

# Tests

# Runs `body` in the caller's scope. It passes if it states expectations and they all hold.
proc do_expect_test {name body} {
    set name [regsub -all {\s+} $name { }]
    set before $::expectations
    try {
        if {[incr ::test_names($name)] > 1} { throw MISMATCH "another test has this name" }
        uplevel 1 $body
        if {$::expectations == $before} { throw MISMATCH "the test expects nothing" }
        puts "ok $name"
    } trap SKIP {} {
        puts "skipped $name"
    } trap MISMATCH {message} {
        fail $name $message
    } on error {message details} {
        fail $name [abridged [regsub {\n +\("uplevel".*} [dict get $details -errorinfo] {}]]
    }
}

proc fail {name message} {
    puts "FAILED $::suite/$name\n    [string map {\n "\n    "} $message]"
}

proc do_test {name script expected} {
    do_expect_test $name { expect_equal [uplevel 1 $script] $expected }
}

# Lets expected rows be laid out over several lines.
proc as_list {expected} {
    if {[regexp {^~?/.*/$} $expected]} { return $expected }
    list {*}$expected
}

# do_execsql_test NAME ?-db db? SQL ?ROWS?
proc do_execsql_test {name args} {
    set handle [dict get [take_options args {-db db}] -db]
    lassign $args sql expected
    uplevel 1 [list do_test $name [list execsql $sql $handle] [as_list $expected]]
}

# do_catchsql_test NAME ?-db db? SQL {1 MESSAGE}
# A long message may be wrapped: a line break and its indentation stand for one space.
proc do_catchsql_test {name args} {
    set handle [dict get [take_options args {-db db}] -db]
    lassign $args sql expected
    set expected [regsub -all {\n *} $expected " "]
    uplevel 1 [list do_test $name [list catchsql $sql $handle] [as_list $expected]]
}

# do_near_test NAME ?-db db? ?-tolerance 1e-8? ?-absolute 1e-12? SQL ROWS
proc do_near_test {name args} {
    set options [take_options args {-db db -tolerance 1e-8 -absolute 1e-12}]
    lassign $args sql expected
    do_expect_test $name {
        set got [uplevel 1 [list execsql $sql [dict get $options -db]]]
        expect_near $got [as_list $expected] {*}[dict remove $options -db]
    }
}

# One test: `body` and its expectations, `trials` times over. Each trial seeds the random
# generators from the test's name and its number, so a failure repeats whatever else runs.
proc do_property_test {name trials body} {
    do_expect_test $name {
        for {set trial 1} {$trial <= $trials} {incr trial} {
            random_seed "$name $trial$::extra_seed"
            try {
                uplevel 1 $body
            } trap MISMATCH {message} {
                throw MISMATCH "$message\nin trial $trial"
            }
        }
    }
}

foreach library [lsort [glob -directory $testdir lib/*.tcl]] { source $library }
set suite [file rootname [file tail [lindex $argv 0]]]
cd [lindex $argv 1]
try {
    random_seed $suite$extra_seed
    open_db db
    source [lindex $argv 0]
    db close
} on error {message details} {
    fail "outside any test" [dict get $details -errorinfo]
}
puts "end of suite"
