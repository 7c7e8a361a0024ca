# For suites that need the commands of tests/fixture, or the sqlite3 shell.

# Call this first in a suite: under plain tclsh, it runs the suite again in the fixture, and exits.
proc need_fixture {} {
    if {[llength [info commands in_threads]]} return
    set fixture [file dirname $::extension]/testfixture
    if {![file executable $fixture]} { error "$fixture is missing; run make fixture" }
    db close
    if {[catch {exec $fixture $::testdir/harness.tcl {*}$::argv >@stdout 2>@stdout} message]} {
        puts $message
        exit 1
    }
    exit 0
}

# Skips the rest of the current test on other systems than Linux.
proc need_linux {} {
    if {$::tcl_platform(os) ne "Linux"} { throw SKIP "needs Linux" }
}

# There a test is also skipped once it calls one of the commands of tests/fixture/linux.c.
if {$tcl_platform(os) ne "Linux"} {
    foreach command {fault_arm live_allocations while_forking in_fork disturbed_by} {
        proc $command {args} need_linux
    }
}

# Sanitizers and coverage counters make the build slower and larger, by different amounts.
proc is_instrumented {} { info exists ::env(DIFFUSION_INSTRUMENTED) }

# How much of a sweep to run: `short` in make test, `long` in make test-long.
proc effort {short long} { expr {[info exists ::env(DIFFUSION_LONG)] ? $long : $short} }

# The words that start the shell on `file`, with the extension loaded.
proc shell_command {{file test.db}} {
    list sqlite3 -bail -list -noheader -cmd ".load '$::extension'" $file
}

# Closes `db` and replaces test.db with a copy of `file`.
proc restore_db {file} {
    db close
    file delete test.db-journal test.db-wal test.db-shm
    file copy -force $file test.db
    open_db db
}

# Both checks must pass for each table, and for the file.
proc expect_sound {tables {handle db}} {
    foreach table $tables { expect_equal [$handle onecolumn {SELECT diff_check($table)}] ok }
    expect_equal [$handle eval {PRAGMA integrity_check}] ok
}
