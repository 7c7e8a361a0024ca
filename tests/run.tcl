# Runs suites, each in its own process and empty folder: tclsh tests/run.tcl [SUITE ...]
# A SUITE is a name (keys), a pattern (search-*) or a path; with none, all of tests/*.test run.
#
#   DIFFUSION_EXTENSION  the library under test (build/diffusion.so)
#   DIFFUSION_TCLSH      the command that runs one suite, such as "valgrind -q tclsh" (this tclsh)
#   DIFFUSION_JOBS       how many suites run at once (2)
#   DIFFUSION_SEED       any text, for other random inputs than the usual ones
#   DIFFUSION_TIMEOUT    the seconds after which a suite is stopped (300)

set testdir [file dirname [file normalize [info script]]]

proc setting {name default} {
    expr {[info exists ::env($name)] ? $::env($name) : $default}
}

proc find_suites {names} {
    set paths {}
    foreach name $names {
        if {[file extension $name] eq ".test" && [file isfile $name]} {
            lappend paths [file normalize $name]
        } elseif {[llength [set found [glob -nocomplain -directory $::testdir $name.test]]]} {
            lappend paths {*}[lsort $found]
        } else {
            puts stderr "no suite in $::testdir is named $name"
            exit 2
        }
    }
    return $paths
}

proc new_folder {} {
    close [file tempfile name]
    file mkdir $name.d
    file delete $name
    file normalize $name.d
}

# Windows has no such program.
proc time_limit {} {
    if {$::tcl_platform(platform) eq "windows"} return
    list timeout --foreground -k 5 [setting DIFFUSION_TIMEOUT 300]
}

proc start_next {} {
    set ::waiting [lassign $::waiting path]
    set folder [new_folder]
    set channel [open |[list {*}[time_limit] \
        {*}[setting DIFFUSION_TCLSH [list [info nameofexecutable]]] \
        $::testdir/harness.tcl $path $folder << "" 2>@1]]
    fconfigure $channel -blocking 0
    set ::running($channel) [list [file rootname [file tail $path]] $folder [clock milliseconds]]
    set ::output($channel) ""
    fileevent $channel readable [list collect $channel]
}

proc collect {channel} {
    append ::output($channel) [read $channel]
    if {![eof $channel]} return
    lassign $::running($channel) name folder started
    set text $::output($channel)
    fconfigure $channel -blocking 1
    set ending [expr {[catch {close $channel}] ? $::errorCode : ""}]
    file delete -force $folder
    report $name $text $ending [expr {([clock milliseconds] - $started) / 1000.0}]
    unset ::running($channel)
}

# The harness exits with 0 whatever its tests gave, so any other ending is one more failure: a
# crash, a time-out or a sanitizer's report.
proc report {name text ending seconds} {
    set passed 0
    set failed 0
    set finished 0
    set last "the start"
    foreach line [split [string trimright $text] \n] {
        switch -glob -- $line {
            "ok *" { incr passed; set last [string range $line 3 end] }
            "FAILED *" { incr failed; set last [string range $line 7 end]; puts $line }
            "skipped *" { incr ::skipped; puts "skipped $name/[string range $line 8 end]" }
            "end of suite" { set finished 1 }
            default { puts $line }
        }
    }
    if {$ending ne "" || !$finished} {
        set timed_out [string match "CHILDSTATUS * 124" $ending]
        puts "FAILED $name: [expr {$timed_out ? "timed out" : "died ($ending)"}] after $last"
        incr failed
    } elseif {$passed + $failed == 0} {
        puts "FAILED $name: it holds no test"
        incr failed
    }
    puts [format "%-28s %5d ok %4d bad %6.1f s" $name $passed $failed $seconds]
    incr ::passed $passed
    incr ::failed $failed
}

set env(DIFFUSION_EXTENSION) \
    [file normalize [setting DIFFUSION_EXTENSION $testdir/../build/diffusion.so]]
set waiting [find_suites [expr {$argc ? $argv : "*"}]]
set passed 0
set failed 0
set skipped 0
array set running {}
while {[llength $waiting] || [array size running]} {
    if {[llength $waiting] && [array size running] < [setting DIFFUSION_JOBS 2]} {
        start_next
    } else {
        vwait running
    }
}
puts "$passed passed, $failed failed[expr {$skipped ? ", $skipped skipped" : ""}]"
exit [expr {$failed > 0}]
