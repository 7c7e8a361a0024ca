# Times the same jobs with the wheel's library and with the DLL under Wine, as multiples of the time
# with `make`'s library: tclsh timing.tcl BUILD. `make bench-ports` builds them and runs this.

set build [lindex $argv 0]
set database $build/timing.db
set shells [dict create \
    make  [list sqlite3 -bail $database ".load $build/diffusion"] \
    wheel [list sqlite3 -bail $database ".load $build/bundle/diffusion"] \
    wine  [list wine $build/windows/sqlite3.exe -bail $database ".load $build/windows/diffusion"]]

# The first queries read the stored index from the file as they need it.
set SEARCH {
    SELECT round(total(n.distance)) FROM images AS q, diff_knn('images', q.signal, 10) AS n
    WHERE q.id IN (SELECT value FROM generate_series(60001, 62000))}
set JOBS [list "the first 2,000 10-NN queries" $SEARCH "the same, warm" $SEARCH]
lappend JOBS {*}{
    "diff_classify of 10,000 images" {
        SELECT total(predicted) FROM diff_classify('images', 5) WHERE label IS NULL}
    "factoring a 400 x 400 grid" {
        SELECT round(diff_norm('mesh', '{"0": 1}', 'solver=direct'), 9)}
    "every eigenpair of the pixel grid" {
        SELECT round(total(eigenvalue), 3) FROM diff_eigen('pixels', 784)}
}
set ROUNDS 10

file delete $database
exec {*}[dict get $shells make] {.parameter set :folder 'build/fashion-mnist'} \
    {.read sql/images/load.sql} {
        CREATE VIRTUAL TABLE mesh USING diff_edges;
        INSERT INTO mesh SELECT * FROM diff_grid(400, 400);
    }

# Each round is a new process. The least of the rounds' times counts, and all answers must agree.
set NOW {SELECT (julianday() - julianday('2020-01-01')) * 86400}
for {set round 0} {$round < $ROUNDS} {incr round} {
    dict for {name shell} $shells {
        set steps [concat {*}[lmap sql [dict values $JOBS] {list $sql $NOW}]]
        set output [lassign [exec {*}$shell $NOW {*}$steps << ""] before]
        foreach job [dict keys $JOBS] {answer now} $output {
            lappend seconds($job,$name) [expr {$now - $before}]
            set before $now
            if {![info exists expected($job)]} { set expected($job) $answer }
            if {$answer != $expected($job)} { error "$job: $name gave another answer, $answer" }
        }
    }
}
file delete $database

puts [format "%-36s %9s %7s %7s" "" make wheel Wine]
foreach job [dict keys $JOBS] {
    foreach name [dict keys $shells] { set $name [tcl::mathfunc::min {*}$seconds($job,$name)] }
    puts [format "%-36s %7.3f s %6.2fx %6.2fx" $job $make \
        [expr {$wheel / $make}] [expr {$wine / $make}]]
}
