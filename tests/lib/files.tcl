# Calls diff_read_edges and diff_read_signals on text that a test writes with backslash escapes.

proc file_bytes {text} {
    encoding convertto utf-8 [subst -nocommands -novariables $text]
}

# Rows of src, dst and weight.
proc read_edges {bytes {options ""}} {
    db eval {SELECT * FROM diff_read_edges(@bytes, $options)}
}

# Rows of id, node and value. An empty signal gives one row, with NULLs.
proc read_signals {bytes {options ""}} {
    db eval {
        SELECT r.id, node, value
        FROM diff_read_signals(@bytes, $options) AS r LEFT JOIN diff_each(r.signal)
    }
}

# `files` holds a name and a text for each file. Each is read plain, and compressed.
proc do_read_tests {reader options expected files} {
    foreach {name text} $files {
        do_expect_test $reader-$name {
            foreach bytes [list [file_bytes $text] [zlib gzip [file_bytes $text]]] {
                expect_equal [$reader $bytes $options] [list {*}$expected]
            }
        }
    }
}

# `files` holds a name, a text and a part of the message for each file.
proc do_refusal_tests {reader options files} {
    foreach {name text cause} $files {
        do_expect_test $reader-refuses-$name {
            if {![catch {$reader [file_bytes $text] $options} message]} { mismatch $message $cause }
            expect_equal $message /***=$cause/
        }
    }
}
