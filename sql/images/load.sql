-- Loads images in MNIST's format as signals on the 28 x 28 pixel grid.
--
-- Takes  :folder   where the four IDX files are, unpacked
-- Makes  pixels    the grid
--        images    the training images from id 1, labelled; then the test images, unlabelled
--        truth     id, label, held_out for every image
.bail on

-- substr() reads a bound parameter in place. From a table or a subquery it would copy the whole
-- file for every image. The headers take 16 and 8 bytes.
REPLACE INTO temp.sqlite_parameters VALUES
  (':train', readfile(:folder || '/train-images-idx3-ubyte')),
  (':test', readfile(:folder || '/t10k-images-idx3-ubyte')),
  (':train_labels', substr(readfile(:folder || '/train-labels-idx1-ubyte'), 9)),
  (':test_labels', substr(readfile(:folder || '/t10k-labels-idx1-ubyte'), 9));

SAVEPOINT load_images;

CREATE TEMP TABLE idx_files(whole
  CONSTRAINT ":folder must hold the four unpacked IDX files, with 28 x 28 bytes for each label"
  CHECK (whole IS 1));
INSERT OR ROLLBACK INTO idx_files VALUES (length(:train) = 16 + 784 * length(:train_labels)),
                                         (length(:test) = 16 + 784 * length(:test_labels));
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
INSERT INTO images(id, signal, label)
  SELECT id, diff_vector(substr(:train, 17 + 784 * (id - 1), 784), 'uint8'), label
    FROM truth WHERE NOT held_out;
INSERT INTO images(id, signal)
  SELECT length(:train_labels) + value,
         diff_vector(substr(:test, 17 + 784 * (value - 1), 784), 'uint8')
    FROM generate_series(1, length(:test_labels));

DELETE FROM temp.sqlite_parameters
  WHERE key IN (':train', ':test', ':train_labels', ':test_labels');
RELEASE load_images;
