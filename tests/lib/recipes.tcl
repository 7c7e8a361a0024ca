# Runs the recipes of sql/ as users do: in the sqlite3 shell, from the repository root.

# Runs shell commands and SQL on test.db, and returns what they print, with | between columns.
# If the shell fails, what it printed is the error. Files need their full path: see write_file.
# With -bail, recent shells would quit after the first -cmd that is SQL.
proc run_shell {args} {
    set folder [pwd]
    write_file no-settings ""
    cd $::root
    try {
        exec sqlite3 -init $folder/no-settings -batch -cmd ".load \"$::extension\"" \
            -cmd "PRAGMA synchronous = OFF" -cmd ".bail on" $folder/test.db {*}$args 2>@1
    } finally {
        cd $folder
    }
}

# The command that sets a parameter to a text.
proc parameter {name text} {
    return ".parameter set $name \"'[string map {\" \\\" ' ''} $text]'\""
}

# Returns the file's full path.
proc write_file {name text {encoding utf-8}} {
    set channel [open $name wb]
    puts -nonewline $channel [expr {
        $encoding eq "binary" ? $text : [encoding convertto $encoding $text]
    }]
    close $channel
    file normalize $name
}

proc read_file {name} {
    set channel [open $name]
    try { read $channel } finally { close $channel }
}

# Writes the four files of a data set in MNIST's format into this folder, and returns the images
# and the labels, those for training first. An image is a bar in noise: its label sets the row,
# give or take two, so that classes overlap.
proc write_idx_files {train test} {
    foreach {prefix count} [list train $train t10k $test] {
        set pixel_bytes [binary format I4 [list 2051 $count 28 28]]
        set label_bytes [binary format I2 [list 2049 $count]]
        foreach index [range $count] {
            set label [random_int 0 9]
            set row [expr {4 + 2 * $label + [random_int -2 2]}]
            set image [lmap pixel [range 784] {
                expr {int(rand() * 60) + (abs($pixel / 28 - $row) < 2 ? 190 : 0)}
            }]
            append pixel_bytes [binary format c* $image]
            append label_bytes [binary format c $label]
            lappend images $image
            lappend labels $label
        }
        write_file $prefix-images-idx3-ubyte $pixel_bytes binary
        write_file $prefix-labels-idx1-ubyte $label_bytes binary
    }
    list $images $labels
}

# The commonest of `labels`, which come nearest first; a tie goes to the nearest.
proc majority {labels} {
    foreach label $labels { dict incr votes $label }
    lindex [lsort -stride 2 -index 1 -integer -decreasing $votes] 0
}

# The keys of the dict `vectors`, from the nearest to `query` to the farthest.
proc keys_by_distance {vectors query} {
    dict keys [lsort -stride 2 -index 1 -real [dict map {key vector} $vectors {
        set sum 0.0
        foreach a $vector b $query { set sum [expr {$sum + ($a - $b) ** 2}] }
        set sum
    }]]
}
