# Prints the line coverage of core/ and ext/ after a run: tclsh tests/coverage.tcl BUILD
# A line counts once, however many objects it is compiled into. The lines that never ran are listed
# in BUILD/missed.txt.

set LEAST_PERCENT 95
set build [lindex $argv 0]

foreach notes [exec find $build/obj/core $build/obj/ext -name *.gcno] {
    foreach line [split [exec gcov --stdout $notes 2>/dev/null] \n] {
        if {[regexp {^ +-: +0:Source:(?:\./)?(.*)} $line -> source]} continue
        if {![regexp {^ *(\d+\*?|#####): *(\d+):(.*)} $line -> count number text]} continue
        if {![regexp {^(core|ext)/} $source]} continue
        incr runs([list $source $number $text]) [expr {$count ne "#####"}]
    }
}

set missed [open $build/missed.txt w]
foreach place [lsort -dictionary [array names runs]] {
    foreach folder [list [file dirname [lindex $place 0]] total] {
        incr lines($folder)
        incr covered($folder) [expr {$runs($place) > 0}]
    }
    if {!$runs($place)} { puts $missed [join $place :] }
}
close $missed

foreach folder [lsort [array names lines]] {
    set percent [expr {100.0 * $covered($folder) / $lines($folder)}]
    puts [format "%-20s %5d of %5d lines %6.1f%%" \
        $folder $covered($folder) $lines($folder) $percent]
}
exit [expr {$percent < $LEAST_PERCENT}]
