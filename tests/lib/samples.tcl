# Small tables and a call of every function on them, for the sweeps that try each call under a fault
# or in an unusual host.

# The graphs g (a 4 x 5 grid), h (a path), light (h with a tail of light edges) and arrows (directed:
# a cycle of 70 with chords, a cycle of 2 and a sink), and a signals table for each way of searching:
# few (no screen), tree, copies and sparse. The last three have a stored index, and changes since.
set SAMPLE_TABLES {g h arrows few tree copies sparse}
proc create_sample_tables {{schema main}} {
    db eval [string map [list "TABLE " "TABLE $schema."] {
        BEGIN;
        CREATE VIRTUAL TABLE g USING diff_edges;
        INSERT INTO g SELECT src, dst, 1.0 / (1 + src % 3) FROM diff_grid(4, 5);
        CREATE VIRTUAL TABLE h USING diff_edges;
        INSERT INTO h VALUES (1, 2, 1), (2, 3, 0.5), (3, 4, 2);
        CREATE VIRTUAL TABLE light USING diff_edges;
        INSERT INTO light SELECT * FROM h;
        INSERT INTO light VALUES (1, 'a', 1e-30), ('a', 'b', 1e-40), ('b', 'c', 1e-300);
        CREATE VIRTUAL TABLE arrows USING diff_edges(directed=1);
        INSERT INTO arrows SELECT src, dst % 70, 1 FROM diff_grid(1, 71)
            UNION ALL SELECT src, src * 9 % 70, 0.5 FROM diff_grid(1, 71)
            UNION ALL VALUES (5, 'a', 1), ('a', 'b', 1), ('b', 'a', 1), ('b', 'sink', 1);
        CREATE VIRTUAL TABLE tree USING diff_signals(graph=g);
        INSERT INTO tree
            SELECT a.src + 1, diff_signal(node, sin(a.src + node / 5.0) + cos(0.37 * a.src)),
                   a.src % 3
            FROM diff_grid(1, 1101) AS a, diff_nodes('g') GROUP BY a.src;
        CREATE VIRTUAL TABLE few USING diff_signals(graph=g, unknown=isolated);
        INSERT INTO few SELECT * FROM tree WHERE id <= 20;
        INSERT INTO few VALUES ('text', '{"1": 1, "elsewhere": 2}', 'word');
        CREATE VIRTUAL TABLE copies USING diff_signals(graph=g, norm=1);
        INSERT INTO copies SELECT * FROM tree WHERE id <= 100;
        CREATE VIRTUAL TABLE sparse USING diff_signals;
        INSERT INTO sparse SELECT 'p' || id, json_object('gene' || id, id, 'gene0', 1), 'c' || label
            FROM tree WHERE id <= 100;
        COMMIT;
        SELECT diff_optimize('arrows'), diff_optimize('copies'), diff_optimize('sparse');
        DELETE FROM tree WHERE id = 1000;
        UPDATE copies SET label = NULL WHERE id = 90;
        INSERT INTO sparse VALUES ('late', '{"gene1": 0.5}', NULL);
    }]
}

# Each reduces its rows to a few numbers. MATRIX stands for a compressed file.
set SAMPLE_READS {
    table-scans {
        SELECT (SELECT total(weight) FROM g WHERE src IN (1, 2)),
               (SELECT total(length(signal)) FROM few WHERE id IN ('text', '3', 4))}
    signal-forms {
        SELECT diff_dot(diff_signal(node, value), '{"b": 2}'), length(diff_json('[1, 0.5]')),
               length(diff_blob('g', diff_vector(zeroblob(20), 'uint8')))
        FROM diff_each('{"a": 1, "b": "2.5", "3": 4}')}
    read-edges {
        SELECT total(src * weight) FROM diff_read_edges('"from";to;w' || char(10) || '1e+01;2;0,5')
        UNION ALL SELECT count(dst) FROM diff_read_edges('a pp b c', 'format=sif')
        UNION ALL SELECT total(weight) FROM diff_read_edges(MATRIX)}
    read-signals {
        SELECT total(diff_dot(signal, signal)) FROM (
            SELECT * FROM diff_read_signals('1 a 2' || char(10) || '2 a 3')
            UNION ALL SELECT * FROM diff_read_signals('gene,s' || char(10) || 'a,4', 'format=wide')
            UNION ALL SELECT * FROM diff_read_signals(replace('s,,a,b', ',', char(9)), 'format=gmt')
            UNION ALL SELECT * FROM diff_read_signals(MATRIX, NULL, 'a' || char(10) || 'b'))}
    arithmetic {
        SELECT total(value * rank) FROM diff_top((
            SELECT diff_add(diff_normalize(diff_sum(signal)), diff_scale(diff_mean(signal, 2), 3))
            FROM few), 4)}
    values {
        SELECT total(diff_value((SELECT diff_signal(src * 9, dst) FROM diff_grid(1, 99)), src))
        FROM h}
    distance      {SELECT diff_distance('g', '{"1": 1}', '{"7": 1}', 'alpha=0.5')}
    many-distances {SELECT total(diff_distance('few', signal, '{"elsewhere": 1}')) FROM few}
    iterative     {SELECT diff_norm('g', '{"1": 1}', 'solver=iterative, laplacian=normalized')}
    heat          {SELECT diff_dot(diff_apply('g', '{"1": 1}', 'kernel=heat, t=2.5'), '{"2": 1}')}
    long-heat     {SELECT diff_norm('g', '{"1": 1}', 'kernel=heat, t=1e6')}
    walk          {SELECT diff_norm('g', '{"1": 1}', 'kernel=walk, t=5, lazy=0.5')}
    restart       {SELECT diff_norm('g', '{"1": 1}', 'kernel=restart')}
    pinv          {SELECT diff_norm('g', '{"1": 1}', 'kernel=pinv')}
    custom        {SELECT diff_norm('g', '{"1": 1}', 'kernel=custom, f=exp(-0.5*x*x)')}
    step-function {SELECT diff_norm('g', '{"1": 1}', 'kernel=custom, f=x<0.7')}
    directed-solves {
        SELECT diff_norm('arrows', '{"1": 1}'), diff_norm('arrows', '{"1": 1}', 'solver=iterative')}
    directed-steps {
        SELECT diff_norm('arrows', '{"1": 1}', 'kernel=heat, t=400'), diff_geodesic('arrows', 9, 3)}
    directed-spread {
        SELECT total(confidence) FROM diff_spread('arrows', '{"0": 1, "19": 2}', 'alpha=1e-90')}
    explain       {SELECT max(share) FROM diff_explain('g', '{"1": 1}', '{"7": 1}')}
    superposition {SELECT round(diff_superposition('g', '{"1": 1}', '{"7": 1}'), 5)}
    stability     {SELECT distance, bound FROM diff_stability('g', 'g', '{"1": 1}', '{"7": 1}')}
    plain-search  {SELECT total(rank * distance) FROM diff_knn('few', '{"1": 1, "new": 1}')}
    tree-search   {SELECT total(id * rank), total(distance) FROM diff_knn('tree', '{"1": 9}', 3)}
    copies-search {SELECT total(id * rank), total(distance) FROM diff_knn('copies', '{"1": 9}', 3)}
    sparse-search {SELECT total(distance) FROM diff_knn('sparse', '{"gene7": 5}', 3)}
    new-index     {SELECT total(distance) FROM diff_knn('copies', '{"1": 9}', 3, 'norm=inf')}
    predict       {SELECT diff_predict('few', '{"1": 1}', 3, NULL, '[1, 2, 3, 4]')}
    neighbors     {SELECT total(distance) FROM diff_neighbors('few', 2, 'norm=cosine')}
    classify      {SELECT total(confidence) FROM diff_classify('copies', 3) WHERE id IN (1, 90)}
    tune {
        SELECT total(rank * k * accuracy), max(held_out)
        FROM diff_tune('few', '["norm=cosine", "alpha=0"]', '[1, 3]')}
    cluster       {SELECT total(cluster * distance) FROM diff_cluster('few', 3, 'starts=2')}
    sparse-cluster {SELECT total(cluster * distance) FROM diff_cluster('sparse', 2, 'starts=2')}
    node-cluster  {SELECT total(cluster * id) FROM diff_cluster('h', 2, 'starts=2')}
    apply-all     {SELECT total(diff_dot(signal, signal)), count(label) FROM diff_apply_all('few')}
    vote          {SELECT diff_vote(label, id) FROM few WHERE id < 6}
    smooth {
        SELECT total(diff_dot(signal, signal)) FROM diff_smooth('h', 'few', 'unknown=ignore')}
    some-features {
        SELECT total(diff_dot(signal, signal)) FROM diff_smooth('h', 'few', 'unknown=ignore', '[2]')}
    sparse-smooth {
        SELECT total(diff_dot(signal, signal))
        FROM diff_smooth('h', 'few', 'unknown=ignore, kernel=walk, t=2')}
    rank          {SELECT total(node * rank), total(score) FROM diff_rank('g', '{"1": 1}', 3)}
    tiny-scores   {
        SELECT total(node * rank) FROM diff_rank('h', '{"1": 1}', NULL, 'alpha=1e-9, solver=iterative')}
    rank-by-walk  {SELECT total(node * rank) FROM diff_rank('g', '{"1": 1}', 3, 'kernel=walk')}
    rank-all      {SELECT total(z * rank) FROM diff_rank_all('few', 2, 'null=degree, bin=5')}
    faint-labels  {SELECT count(label) FROM diff_spread('g', '{"0": 1, "19": 2}', 'alpha=1e-90')}
    shared-result {
        SELECT total(a.degree * b.degree) FROM g CROSS JOIN diff_nodes('g') AS a ON a.node = src
        CROSS JOIN diff_nodes('g') AS b ON b.node = dst}
    light-nodes {
        SELECT diff_hitting_time('light', 'c', 'a'), diff_kernel('light', 'a', 'c', 'kernel=heat'),
               diff_norm('light', '{"c": 1}', 'solver=iterative, laplacian=forward'), total(x * x > 0)
        FROM diff_map('light', 2)}
    raw-values    {
        SELECT length(diff_blob('sparse', '{"gene1": 1}')), hex(diff_vector(x'003c', 'float16'))}
    spread        {SELECT total(confidence) FROM diff_spread('g', '{"0": "x", "19": "y"}')}
    nodes         {SELECT total(degree * position) FROM diff_nodes('g')}
    resistance    {SELECT diff_resistance('g', 0, 19), diff_commute_time('g', 0, 7)}
    hitting-time  {SELECT diff_hitting_time('g', 0, 19)}
    geodesic      {SELECT diff_geodesic('g', 0, 19)}
    eigen {
        SELECT total(eigenvalue), total(diff_dot(signal, signal)) FROM diff_eigen('g', 4)}
    kernel        {SELECT diff_kernel('g', 0, 7, 'kernel=heat'), diff_node_distance('g', 0, 7)}
    map           {SELECT total(x * x), count(signal) FROM diff_map('g', 3, 'component=largest')}
    project       {SELECT x * x, length(signal) FROM diff_project('g', '{"1": 2, "7": 0.5}', 2)}
    affinity      {SELECT count(dst), total(weight) FROM diff_affinity('few', 3, 'density=1')}
    plot          {SELECT length(diff_plot(src, dst, 'c' || src, weight)) FROM h}
    paths         {SELECT total(weight) FROM diff_paths('g', 0.2)}
    info {
        SELECT json_extract(diff_info('few'), '$.unknown_nodes'), length(diff_options('few'))}
    check         {SELECT length(diff_check('h')), length(diff_check('few'))}
}
set matrix [zlib gzip "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 3\n2 1 4"]
set SAMPLE_READS [string map [list MATRIX x'[binary encode hex $matrix]'] $SAMPLE_READS]
unset matrix

# Each is all or nothing.
set SAMPLE_WRITES {
    create          {CREATE VIRTUAL TABLE made USING diff_signals(graph=h, alpha=2)}
    insert-edges    {INSERT INTO h VALUES ('a', 'b', 1), ('b', 1, '0.5'), ('c', NULL, NULL)}
    reverse-an-edge {UPDATE arrows SET src = dst, dst = src WHERE dst = 'sink'}
    update-edges    {UPDATE h SET weight = 2 * weight WHERE src = 2}
    insert-signals  {INSERT OR REPLACE INTO few VALUES (NULL, '{"2": 1}', 1), ('text', '{}', 2)}
    insert-predicted {
        INSERT INTO few SELECT id + 50, signal, diff_predict('few', signal, 1) FROM tree WHERE id < 4}
    insert-spelled  {INSERT INTO few VALUES ('70.0', '{}', '8'), ('71', '{}', 8)}
    update-signals  {UPDATE few SET id = 'moved', signal = diff_apply('few', signal) WHERE id = 3}
    delete-nearest  {DELETE FROM few WHERE id IN (SELECT id FROM diff_knn('few', '{"1": 1}', 2))}
    change-options  {SELECT length(diff_options('few', 'alpha=3'))}
    optimize        {SELECT length(diff_optimize('few'))}
    rename          {ALTER TABLE h RENAME TO renamed}
    drop            {DROP TABLE few}
}
