-- Draws the test images as a diffusion map, coloured by class. The map never sees the labels.
--
-- Takes  images, truth          as load.sql makes them
--        classes(label, name)
--        :svg                   the file to write
-- Makes  similar                the graph of each image's 10 nearest
--        image_map              id, x, y
.bail on

CREATE VIRTUAL TABLE test_images USING diff_signals(graph=pixels, alpha=0.1);
INSERT INTO test_images SELECT * FROM images WHERE id IN (SELECT id FROM truth WHERE held_out);

CREATE VIRTUAL TABLE similar USING diff_edges;
INSERT INTO similar(src, dst) SELECT id, neighbor FROM diff_neighbors('test_images', 10);
DROP TABLE test_images;

-- Islands would use up the first coordinates, just to tell themselves apart.
CREATE TABLE image_map AS SELECT node AS id, x, y FROM diff_map('similar', 2, 'component=largest');

SELECT count(*) AS images, :svg AS file, writefile(:svg, diff_plot(x, y, name)) AS bytes
  FROM image_map JOIN truth USING (id) JOIN classes USING (label);
