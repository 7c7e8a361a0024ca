# The reference eigenpairs, by Jacobi rotations in doubles. Each eigenvalue is good to about 1e-15
# of the largest. The time is cubic in the size: keep to a few dozen nodes.

# Turns rows p and q of the matrix named by `name`.
proc rotate_rows {name p q cosine sine} {
    upvar 1 $name matrix
    set row_p [lindex $matrix $p]
    set row_q [lindex $matrix $q]
    lset matrix $p [lmap x $row_p y $row_q {expr {$cosine * $x - $sine * $y}}]
    lset matrix $q [lmap x $row_p y $row_q {expr {$sine * $x + $cosine * $y}}]
}

# The eigenpairs of a symmetric matrix, as a list of {eigenvalue unit_vector}, smallest first.
proc ref_symmetric_eigen {matrix} {
    set nodes [range [llength $matrix]]
    set vectors [lmap row [matrix_identity [llength $matrix]] {vector_scale 1.0 $row}]
    for {set turned 1} {$turned} {} {
        set turned 0
        foreach p $nodes {
            foreach q [lrange $nodes $p+1 end] {
                set a [lindex $matrix $p $p]
                set b [lindex $matrix $q $q]
                set off [lindex $matrix $p $q]
                if {abs($off) <= 1e-18 * (abs($a) + abs($b))} continue
                set turned 1
                set theta [expr {($b - $a) / (2.0 * $off)}]
                set tangent [expr {($theta < 0 ? -1 : 1) / (abs($theta) + hypot($theta, 1))}]
                set cosine [expr {1 / hypot($tangent, 1)}]
                rotate_rows vectors $p $q $cosine [expr {$tangent * $cosine}]
                rotate_rows matrix $p $q $cosine [expr {$tangent * $cosine}]
                lset matrix $p $p [expr {$a - $tangent * $off}]
                lset matrix $q $q [expr {$b + $tangent * $off}]
                lset matrix $p $q 0.0
                lset matrix $q $p 0.0
                foreach i $nodes x [lindex $matrix $p] y [lindex $matrix $q] {
                    lset matrix $i $p $x
                    lset matrix $i $q $y
                }
            }
        }
    }
    lsort -real -index 0 [lmap i $nodes vector $vectors {list [lindex $matrix $i $i] $vector}]
}

proc ref_component_count {graph} {
    set component [range [dict get $graph size]]
    foreach edge [dict get $graph edges] {
        lassign $edge a b
        lassign [list [lindex $component $a] [lindex $component $b]] kept merged
        set component [lmap c $component {expr {$c == $merged ? $kept : $c}}]
    }
    llength [lsort -unique $component]
}

# A Laplacian's eigenvalues, smallest first and the null ones exactly 0, each as
# {eigenvalue right left}: its right and left eigenvectors, whose inner product is 1.
proc ref_spectrum {graph {kind combinatorial}} {
    set symmetric [expr {$kind eq "combinatorial" ? $kind : "normalized"}]
    set power [dict get {combinatorial 0 normalized 0 forward 0.5 backward -0.5} $kind]
    set scales [lmap degree [ref_degrees $graph] {expr {$degree > 0 ? $degree ** $power : 1.0}}]
    set nulls [ref_component_count $graph]
    lmap pair [ref_symmetric_eigen [ref_laplacian $graph $symmetric]] {
        lassign $pair eigenvalue vector
        list [expr {[incr nulls -1] >= 0 ? 0.0 : $eigenvalue}] \
            [lmap u $vector scale $scales {expr {$u * $scale}}] \
            [lmap u $vector scale $scales {expr {$u / $scale}}]
    }
}

# f(L) as a dense matrix, where `f` is a Tcl expression of $x.
proc ref_function {graph f {kind combinatorial}} {
    set rights {}
    set lefts {}
    foreach triple [ref_spectrum $graph $kind] {
        lassign $triple x right left
        lappend rights [vector_scale [expr $f] $right]
        lappend lefts $left
    }
    matrix_multiply [matrix_transpose $rights] $lefts
}
