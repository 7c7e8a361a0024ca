# Large inputs, made in SQL because Tcl would take too long over them.

# A side x side grid with uneven weights: it factors well, and iterating on it is slow.
proc create_mesh {name side} {
    db eval "CREATE VIRTUAL TABLE $name USING diff_edges;
             INSERT INTO $name SELECT src, dst, 1.0 / (1 + src * dst % 1009 % 7)
             FROM diff_grid($side, $side)"
}

# Five scrambled edges from each node: iterating on it is fast, and its factor is nearly dense.
proc create_expander {name size {options ""}} {
    db eval "CREATE VIRTUAL TABLE $name USING diff_edges($options);
             INSERT INTO ${name}(src, dst)
             SELECT a.src, (a.src * 7919 % $size * (a.src + 31 * b.dst) + a.src + b.dst) % $size
             FROM diff_grid(1, $size + 1) AS a, diff_grid(1, 6) AS b"
}

# Signals of `length` scrambled bytes, which no screen can tell apart cheaply.
proc create_noise {name count length {options ""}} {
    db eval "CREATE VIRTUAL TABLE $name USING diff_signals($options)"
    set bytes [binary format c* [lmap i [range [expr {$count + $length}]] {random_int 0 255}]]
    db eval "INSERT INTO $name
             SELECT src, diff_vector(substr(@bytes, dst, $length), 'uint8'), src % 3
             FROM diff_grid(1, $count + 1)"
}
