# Dense vectors and matrices of doubles. A matrix is a list of rows.

proc vector_add {u v} { lmap a $u b $v {expr {$a + $b}} }
proc vector_subtract {u v} { lmap a $u b $v {expr {$a - $b}} }
proc vector_scale {factor v} { lmap a $v {expr {$factor * $a}} }

proc vector_dot {u v} {
    set sum 0.0
    foreach a $u b $v { set sum [expr {$sum + $a * $b}] }
    return $sum
}

proc unit_vector {size index} {
    lreplace [lrepeat $size 0] $index $index 1
}

proc matrix_identity {size} { lmap i [range $size] {unit_vector $size $i} }
proc matrix_apply {matrix v} { lmap row $matrix {vector_dot $row $v} }

proc matrix_transpose {matrix} {
    lmap j [range [llength [lindex $matrix 0]]] {lmap row $matrix {lindex $row $j}}
}

proc matrix_multiply {left right} {
    set columns [matrix_transpose $right]
    lmap row $left {matrix_apply $columns $row}
}
