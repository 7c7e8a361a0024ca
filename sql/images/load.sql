-- Loads images in MNIST's format as signals on the 28 x 28 pixel grid.
--
-- Takes  :folder   where the four IDX files are, unpacked
-- Makes  pixels    the grid
--        images    the training images from id 1, labelled; then the test images, unlabelled
--        truth     id, label, held_out for every image
.bail on

-- A label file has a header of 8 bytes, and an image file one of 16.
REPLACE INTO temp.sqlite_parameters VALUES
  (':train_labels', substr(readfile(:folder || '/train-labels-idx1-ubyte'), 9)),
  (':test_labels', substr(readfile(:folder || '/t10k-labels-idx1-ubyte'), 9)),
  (':train_file', :folder || '/train-images-idx3-ubyte'),
  (':test_file', :folder || '/t10k-images-idx3-ubyte');

SAVEPOINT load_images;

CREATE TEMP TABLE idx_files(whole
  CONSTRAINT ":folder must hold the four unpacked IDX files, with 28 x 28 bytes for each label"
  CHECK (whole IS 1));
INSERT OR ROLLBACK INTO idx_files VALUES
  (length(readfile(:train_file)) = 16 + 784 * length(:train_labels)),
  (length(readfile(:test_file)) = 16 + 784 * length(:test_labels));
DROP TABLE idx_files;

-- unicode() reads a byte, and gives NULL for 0.
CREATE TABLE truth(id INTEGER PRIMARY KEY, label, held_out);
INSERT INTO truth(label, held_out)
  SELECT ifnull(unicode(substr(:train_labels, value, 1)), 0), 0
    FROM generate_series(1, length(:train_labels))
  UNION ALL
  SELECT ifnull(unicode(substr(:test_labels, value, 1)), 0), 1
    FROM generate_series(1, length(:test_labels));

CREATE VIRTUAL TABLE pixels USING diff_edges;
INSERT INTO pixels SELECT * FROM diff_grid(28, 28);

CREATE VIRTUAL TABLE images USING diff_signals(graph=pixels, alpha=0.1);

-- substr() reads a bound parameter in place. From a table or a subquery it would copy the whole
-- file for every image. The parameter goes at once, since it slows the look-up of all others.
INSERT INTO temp.sqlite_parameters VALUES (':bytes', readfile(:train_file));
INSERT INTO images(id, signal, label)
  SELECT id, diff_vector(substr(:bytes, 17 + 784 * (id - 1), 784), 'uint8'), label
    FROM truth WHERE NOT held_out;
.parameter unset :bytes

INSERT INTO temp.sqlite_parameters VALUES (':bytes', readfile(:test_file));
INSERT INTO images(id, signal)
  SELECT id, diff_vector(substr(:bytes, 17 + 784 * (id - 1 - length(:train_labels)), 784), 'uint8')
    FROM truth WHERE held_out;
.parameter unset :bytes

RELEASE load_images;
