# Runs the sql blocks of the manual's pages in the shell.

proc sql_blocks {page} {
    set channel [open $page]
    set blocks [regexp -all -inline {(?w)^```sql\n(.*?)^```} [read $channel]]
    close $channel
    join [lmap {whole block} $blocks {set block}] \n
}

# Public data is not in the repository. A page that reads it, from data/, has a suite of its own.
proc reads_public_data {sql} {
    string match {*readfile('data/*} $sql
}

# Returns the lines that `sql` prints, on an empty database. The folder `data` stands for data/, and
# the files that it writes go into the current folder.
proc run_page {sql {data ""}} {
    reset_db
    # The library under test is loaded already, and may be another than the page names.
    set script [regsub -all -line {^\.load .*} $sql ""]
    if {$data ne ""} {
        set paths [list readfile('data/ readfile('$data/ writefile(' writefile('[pwd]/]
        set script [string map $paths $script]
    }
    split [run_shell ".read \"[write_file page.sql $script]\""] \n
}

# Each line "-- → ROW" of `sql` is a row that must be among `lines`, in that order.
proc expect_shown_rows {lines sql} {
    expect {[llength $lines] > 0}
    set from 0
    foreach {- row} [regexp -all -inline -line {^-- → (.*)} $sql] {
        set at [lsearch -exact -start $from $lines $row]
        if {$at < 0} { mismatch [lrange $lines $from end] $row }
        set from [expr {$at + 1}]
    }
}

# With `make test DATA=folder`, checks the rows that the page shows against the real files.
proc do_public_data_test {sql} {
    if {![info exists ::env(DATA)] || $::env(DATA) eq ""} return
    do_expect_test the-real-files-give-the-rows-shown {
        expect_shown_rows [run_page $sql [file join $::root $::env(DATA)]] $sql
    }
}
