# Data for each kind of search index, and a full scan that uses no index to compare it with.

# name: the graph's rows and columns (0 for no graph), the table's options, and one signal.
set SEARCH_SHAPES {
    smooth    {8 8 {}                     {random_smooth_vector 64}}
    bytes     {8 8 {laplacian=normalized} {random_image 64}}
    noise     {6 8 {alpha=0.01}           {random_vector 48}}
    spiky     {5 7 {alpha=0.01}           {random_spiky_vector 35}}
    sparse    {15 20 {alpha=15, laplacian=forward} {random_sparse_vector 300 6 {1 1 1 2.5}}}
    narrow    {1 3 {laplacian=backward}   {random_vector 3}}
    no-graph  {0 0 {}                     {random_smooth_vector 37}}
}

proc random_image {size} {
    lmap x [random_smooth_vector $size] {expr {$x > 0 ? int(160 * $x) : 0}}
}

# Noise with tails too long for bytes.
proc random_spiky_vector {size} {
    lmap x [random_vector $size] {expr {tan(1.5707 * $x)}}
}

proc random_signal_of_shape {shape} {
    eval [lindex [dict get $::SEARCH_SHAPES $shape] 3]
}

# Makes the table s, in a new database, and returns its signals. `alter` is a lambda that gets
# each id and vector and returns the vector to store.
proc create_search_table {shape count {alter {{id vector} {set vector}}}} {
    lassign [dict get $::SEARCH_SHAPES $shape] rows columns options
    reset_db
    if {$rows} {
        create_graph g [grid_graph $rows $columns] $options
        set options graph=g
    }
    set signals [dict map {id vector} [by_id $count {random_signal_of_shape $shape}] {
        apply $alter $id $vector
    }]
    create_signals s $options $signals [by_id $count {random_int 1 3}]
    return $signals
}

# The first k of {id distance ...} from one diff_distance a row. solvers.test holds that function
# to the dense reference; the tolerance here is tight enough to decide ties.
proc full_scan {query options {k Inf} {condition 1}} {
    set options [join [list {*}$options tolerance=1e-12] ,]
    set distances [db eval "
        SELECT id, diff_distance('s', \@query, signal, \$options) FROM s WHERE $condition
    "]
    if {[string match *cosine* $options]} {
        # Parallel signals tie at 0, which rounding may miss.
        set distances [dict map {id d} $distances {expr {$d < 1e-28 ? 0.0 : $d}}]
    }
    ref_nearest $distances $k
}

# The accuracy of a cosine distance is absolute, and that of the others relative.
proc expect_rows {got expected options} {
    set floor [expr {[string match *cosine* $options] ? 1e-8 : 0}]
    expect_near $got $expected -tolerance 2e-8 -absolute $floor
}

# One search of s for a new signal of the current `shape`, which it returns.
proc expect_exact_knn {} {
    set vector [random_signal_of_shape $::shape]
    set query [signal_of $vector]
    expect_rows [execsql {SELECT id, distance FROM diff_knn('s', @query, 10)}] \
        [full_scan $query {} 10] {}
    return $vector
}

# Searches s for `vector` with k, as a stream and by radius. `options` is a list of name=value.
proc expect_exact_search {vector {options {}}} {
    set query [signal_of $vector]
    set scan [full_scan $query $options 300]
    set options [join $options ,]
    foreach k {1 10 100} {
        set got [db eval {SELECT id, distance FROM diff_knn('s', @query, $k, $options)}]
        expect_rows $got [lrange $scan 0 [expr {2 * $k - 1}]] $options
    }
    set stream [db eval {SELECT id, distance FROM diff_knn('s', @query, NULL, $options) LIMIT 300}]
    expect_rows $stream $scan $options
    set radius [expr {[lindex $stream 41] * (1 + 1e-10)}]
    set inside [db eval {
        SELECT id FROM diff_knn('s', @query, NULL, $options) WHERE distance <= $radius LIMIT 300
    }]
    expect_equal $inside [dict keys [dict filter $stream script {- d} {expr {$d <= $radius}}]]
}

# Takes diff_neighbors of many rows at once, and compares those of `ids` with a scan.
proc expect_exact_neighbors {ids {options {}}} {
    set listed [join $options ,]
    set rows {}
    db eval "
        SELECT id, neighbor, distance FROM diff_neighbors('s', 5, \$listed)
        WHERE id IN (SELECT id FROM s WHERE id % 29 = 0 OR id IN ([join $ids ,]))
    " {
        dict lappend rows $id $neighbor $distance
    }
    foreach id $ids {
        set query [db onecolumn {SELECT signal FROM s WHERE id = $id}]
        expect_rows [dict get $rows $id] [full_scan $query $options 5 "id <> $id"] $options
    }
}
