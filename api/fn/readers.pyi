# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that read data sets."""

from typing import Any, Literal, TypedDict, Unpack
from dalliance._typing import BoolLike, Device, FloatLike, IntLike, OneOrSeveral, PathLike, PerSample, Several
from dalliance.pipeline.operators.node import DataNode

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    cache_header_information: Any
    dont_use_mmap: Any
    initial_fill: Any
    lazy_init: Any
    prefetch_queue_depth: Any
    preserve: Any
    read_ahead: Any
    register_buffers: Any
    skip_cached_images: Any
    tensor_init_bytes: Any
    use_o_direct: Any

class _Hints2(TypedDict, total=False):
    bytes_per_sample_hint: Any
    cache_header_information: Any
    dont_use_mmap: Any
    initial_fill: Any
    lazy_init: Any
    prefetch_queue_depth: Any
    preserve: Any
    read_ahead: Any
    register_buffers: Any
    save_img_ids: Any
    skip_cached_images: Any
    tensor_init_bytes: Any
    use_o_direct: Any

def caffe(*, path: Any, image_available: BoolLike | None = True, label_available: BoolLike | None = True,
    read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
    cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
    shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
    num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Any:
    """Read Caffe's LMDB. The outputs are each picture's bytes, and its label as an int32 (1,).

    A record that is marked as not encoded has the shape (height, width, channels), with its bytes
    in their stored order. A cut or damaged record counts as a bad file.

    Args:
        path: A folder that holds data.mdb, or that file itself; or a list of them.
        image_available: False leaves out the first output.
        label_available: False leaves out the second output.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def coco(*, annotations_file: PathLike, file_root: PathLike | None = None, ltrb: BoolLike | None = False,
    ratio: BoolLike | None = False, pixelwise_masks: BoolLike | None = False,
    polygon_masks: BoolLike | None = False, image_ids: BoolLike | None = False,
    avoid_class_remapping: BoolLike | None = False, size_threshold: FloatLike | None = 0.1,
    include_iscrowd: BoolLike | None = True, skip_empty: BoolLike | None = False,
    images: OneOrSeveral[str] | None = None, instance_masks: BoolLike | None = False,
    keypoints: BoolLike | None = False, areas: BoolLike | None = False, crowd_flags: BoolLike | None = False,
    read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
    cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
    shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
    num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints2]) -> tuple[DataNode, ...]:
    """Read pictures with their annotations in COCO's format, in the order of their ids.

    The outputs are each file's bytes, its float32 boxes of shape (count, 4) and their int32 labels.
    Those that are asked for follow in this order: instance masks, keypoints, areas, crowd flags,
    the polygons and vertices or the mask, and the image's id. All but the polygons, vertices and id
    are marked, so that geometric operators move them with the image. An annotation that is left
    out, mended or doubtful gets a warning, as does a picture whose size is not the one that was
    annotated.

    Args:
        annotations_file: The JSON file.
        file_root: What the file names are relative to; by default the JSON file's folder.
        ltrb: Boxes are left, top, right, bottom, and not left, top, width, height.
        ratio: Boxes, keypoints and vertices are relative, from 0 to 1, and not in pixels.
        instance_masks: Give a uint8 stack of shape (count, height, width), with 1 on each object.
        keypoints: Give float32 keypoints of shape (count, points, 3). A flip swaps those that the
            categories name left and right.
        areas: Give each object's annotated area in pixels, as float32. Operators never rescale it.
        crowd_flags: Give each object's `iscrowd`, as int32.
        pixelwise_masks: Give an int32 mask of shape (height, width, 1), of labels on 0. Where
            objects overlap, the highest label wins.
        polygon_masks: Give int32 rows of (box, first vertex, past-the-last vertex), and float32
            rows of (x, y). Objects that are stored as run lengths have no polygons.
        image_ids: Give the image's id, as an int32 of shape (1,).
        avoid_class_remapping: Labels are the category ids. By default the categories are numbered
            from 1 as the file lists them.
        size_threshold: Leave out objects whose width or height is below this many pixels.
        include_iscrowd: Keep the objects that are marked as crowds.
        skip_empty: Leave out pictures that have no objects.
        images: Read these file names alone, in this order.
        random_shuffle: Take the pictures in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def dataset(dataset: Any, *, keys: Any = None, num_outputs: IntLike | None = None, layout: Any = None,
    mode: Any = None, thread_safe: BoolLike | None = False, random_shuffle: BoolLike | None = False,
    shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
    num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Any:
    """Read any object with `__len__` and `__getitem__`, such as a PyTorch data set.

    The result has the structure of an item: a node, or nested tuples, lists and dicts of nodes.
    Values may be arrays, CPU tensors, numbers, PIL images (which become HWC), bytes or strings
    (which become uint8), and `tv_tensors`, which bring their roles. A list inside an item is one
    value if its parts stack into an array. Items are loaded on the worker threads, several at once.
    An OSError from an item counts as a bad file, to which the pipeline's `on_error` applies.

    Args:
        dataset: The data set. A NumPy array, or a tuple or dict of arrays of one length, is read
            by rows in place, with no Python call for each sample; do not change it meanwhile.
        keys: The keys or places to take from each item. The result is then a tuple in this order.
            With this or `num_outputs`, the values cannot be nested.
        num_outputs: The length of an item's tuple. Without it or `keys`, the first item is loaded
            once to find the structure.
        layout: One for each output, or one such as "HWC" for all that have that many axes.
        mode: The PIL mode, such as "RGB", to convert pictures to: one for each output or one for
            all. By default they stay as they are, so a palette picture gives its indices,
            and is marked as a mask.
        thread_safe: All threads use the data set itself. By default each has a shallow copy, so
            that it opens files for itself.
        random_shuffle: Take the items in a new order each epoch.
        shard_id, num_shards: Shard r of n takes positions r, r + n, ... of the order.
        seed: Seeds the order, in place of the pipeline's seed.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def file(*, file_root: PathLike | None = None, file_list: PathLike | None = None, files: Any = None,
    labels: Any = None, file_filters: OneOrSeveral[str] | None = None, dir_filters: OneOrSeveral[str] | None = None,
    case_sensitive_filter: BoolLike | None = False, file_list_encoding: str | None = 'utf-8',
    pair_by_stem: BoolLike | None = None, read_ahead_bytes: IntLike | None = 536870912,
    cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
    random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
    shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> tuple[DataNode, DataNode]:
    """Read files. The outputs are each file's bytes, and its label as an int32 of shape (1,).

    Args:
        file_root: A folder of class folders, which are labelled from 0 in sorted order and
            searched to any depth; or a folder of files, which all get label 0. Hidden files and
            folders are left out. With `file_list` or `files`, what their paths are relative to.
        file_list: A text or CSV file with a path and an integer label on each line. Without
            `file_root`, the paths are relative to its folder.
        files: A list of paths.
        labels: An integer for each of `files`; by default its index.
        file_filters: Glob patterns for the names of the files to find under `file_root`; by
            default the usual extensions of pictures.
        dir_filters: Glob patterns for the names of the class folders.
        case_sensitive_filter: Whether the patterns tell upper from lower case.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        pair_by_stem: True takes, for each item of the graph's other reader, the file with its stem:
            1_mask.png for 1.jpg. By default readers are paired by position, with a warning if
            their stems disagree. False pairs by position without the warning.
        random_shuffle: Take the files in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def mxnet(*, path: Any, index_path: Any = None, read_ahead_bytes: IntLike | None = 536870912,
    cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
    random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
    shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> tuple[DataNode, DataNode]:
    """Read RecordIO files. The outputs are each picture's bytes, and its float32 labels.

    Records are shuffled and sharded one by one over all files. The header records of face data
    sets, which hold no picture, are left out. A cut or damaged record counts as a bad file.

    Args:
        path: A .rec file, or a list of them.
        index_path: The .idx file of each, or one whose offsets run on through all files. Without
            it, the records' headers are read when the graph is built.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def numpy(*, file_root: PathLike | None = None, file_list: PathLike | None = None, files: Any = None,
    file_filter: str | None = '*.npy', roi_start: PerSample | None = None, rel_roi_start: PerSample | None = None,
    roi_end: PerSample | None = None, rel_roi_end: PerSample | None = None, roi_shape: PerSample | None = None,
    rel_roi_shape: PerSample | None = None, roi_axes: OneOrSeveral[IntLike] | None = (),
    out_of_bounds_policy: Literal['error', 'pad', 'trim_to_shape'] | None = 'error',
    fill_value: FloatLike | None = 0.0, file_list_encoding: str | None = 'utf-8',
    pair_by_stem: BoolLike | None = None, read_ahead_bytes: IntLike | None = 536870912,
    cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
    random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
    shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> DataNode:
    """Read an array from each .npy file, in its own dtype and shape.

    Any byte order and Fortran order are read. A file of objects counts as a bad file: nothing is
    unpickled. Without a region, a file may have up to 2 GiB. With one, only the pages that the
    region touches are read, from a local file of any size. A URL is read as a whole.

    Args:
        file_root: A folder that is searched to any depth. With `file_list` or `files`, what
            their paths are relative to.
        file_list: A text file with a path on each line. Without `file_root`, the paths are
            relative to its folder.
        files: A list of paths.
        file_filter: A glob pattern for the names of the files to find under `file_root`.
        roi_start, rel_roi_start: Where the region starts on each of `roi_axes`, in elements or as
            a fraction of the axis. The default is 0.
        roi_end, rel_roi_end, roi_shape, rel_roi_shape: Where it ends, or how long it is. The
            default is the axis's end.
        roi_axes: The axes that those values are for. The default is all, in order.
        out_of_bounds_policy: What a region that leaves the array does: "error", "pad" with
            `fill_value`, or "trim_to_shape".
        fill_value: The value of padding.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        pair_by_stem: True takes, for each item of the graph's other reader, the file with its stem:
            1_mask.png for 1.jpg. By default readers are paired by position, with a warning if
            their stems disagree. False pairs by position without the warning.
        random_shuffle: Take the files in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def parquet(*, path: Any, columns: Any, interleave: IntLike | None = None,
    read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
    cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
    shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
    num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Any:
    """Read columns of Parquet files, with an output for each. It needs the extra `parquet`.

    Bytes, text and Hugging Face's pictures come as uint8 bytes, a number as a scalar, and nested
    lists of numbers as an array. A row with a null in one of the columns counts as a bad file.

    Args:
        path: A file or URL, or a list of them. Each may hold wildcards, or a range as in
            "train-{00..15}.parquet".
        columns: The names of the columns. A dot leads into a struct, as in "objects.bbox".
        random_shuffle: Take the row groups, and the rows of each, in a new order in each epoch.
        interleave: With `random_shuffle`, how many row groups all ranks together read side by
            side. A rank keeps up to twice as many in memory. The default is the largest power of
            two that holds at most 512 MB, and at least 2.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def tfrecord(*, path: Any, features: Any, index_path: Any = None, read_ahead_bytes: IntLike | None = 536870912,
    cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
    random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
    shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> dict[str, DataNode]:
    """Read TensorFlow's `Example` records. The result is a dict with a node for each feature.

    Records are shuffled and sharded one by one over all files, so these must not be compressed.
    Checksums are verified, and a cut or damaged record counts as a bad file.

    Args:
        path: A TFRecord file, or a list of them.
        features: A dict from names to a `tfrecord.FixedLenFeature` or `tfrecord.VarLenFeature`.
        index_path: For each file, an index from DALI's tfrecord2idx. Without them, the records'
            headers are read when the graph is built.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def webdataset(*, paths: Any, ext: OneOrSeveral[str], index_paths: Any = None, dtypes: Any = None,
    label_ext: OneOrSeveral[str] | None = (), missing_component_behavior: str | None = '',
    case_sensitive_extensions: BoolLike | None = True, dotted_keys: BoolLike | None = None,
    samples_per_archive: Any = None, interleave: IntLike | None = 8, read_ahead_bytes: IntLike | None = 536870912,
    cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
    random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
    shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Any:
    """Read WebDataset shards: tar archives in which the files of one name are a sample.

    There is an output for each of `ext`, which holds that file's bytes. Samples are shuffled and
    sharded one by one over all archives, unless `samples_per_archive` is given. Archives must not
    be compressed. Hidden files, folders and `__meta__` entries are left out. A truncated or damaged
    archive is an error.

    Args:
        paths: The archives. A range of numbers such as "train-{0000..0146}.tar" is spelled out.
        ext: For each output, the extension of its file: all that follows the name's first dot.
            "jpg;png" takes whichever comes first.
        index_paths: For each archive, an index from DALI's wds2idx. Without them, the archives'
            headers are read when the graph is built.
        samples_per_archive: The number of samples in each archive: a list, or one number for all
            but the last. Archives are then read only when their turn comes, as a whole, and each
            rank reads its own. The samples of a missing or damaged one count as bad files.
        interleave: With `samples_per_archive`, how many archives all ranks together read side by
            side. It should be a multiple of the number of ranks.
        dtypes: For each output, the type to view its bytes as. The default is UINT8.
        label_ext: Those of `ext`, such as "cls", whose text is an integer. Their outputs are that
            number, as an int32 of shape (1,) like the labels of `readers.file`.
        missing_component_behavior: What a sample without one of the files does: "empty" (the
            default) gives no bytes, "skip" leaves the sample out, and "error" raises.
        case_sensitive_extensions: Whether `ext` tells upper from lower case.
        dotted_keys: True lets a sample's name have dots, so that b.v2.jpg is the "jpg" of b.v2.
            False makes it the "v2.jpg" of b. By default b.v2 is a sample if it has a file for each
            of several outputs and b has none, and a doubtful case gets a warning.
        random_shuffle: Take the samples in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """

def yolo(*, file_root: PathLike | None = None, file_list: PathLike | None = None,
    label_root: PathLike | None = None, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = 'cxcywh',
    polygon_masks: BoolLike | None = False, kpt_shape: Several[IntLike] | None = None,
    flip_idx: OneOrSeveral[IntLike] | None = None, num_classes: IntLike | None = None,
    skip_empty: BoolLike | None = False, file_list_encoding: str | None = 'utf-8',
    read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
    cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
    shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
    num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
    pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
    shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> tuple[DataNode, ...]:
    """Read pictures with their label files in YOLO's format.

    The outputs are each file's bytes, its float32 boxes of shape (count, 4) and their int32 labels;
    then the polygons and vertices, or the keypoints, if they are asked for. Coordinates are
    relative, from 0 to 1. Boxes, labels and keypoints are marked, so that geometric operators move
    them with the image. A row of a label file is a class and a box, or a class and a polygon, whose
    box is the one around it. A picture without a label file, or with an empty one, has no objects.

    Args:
        file_root: A folder of pictures, such as images/train, which is searched to any depth. With
            `file_list`, what its paths are relative to.
        file_list: A text file with a picture's path on each line. Without `file_root`, the paths
            are relative to its folder.
        label_root: A folder that holds the label files as `file_root` holds the pictures. By
            default the last folder named images in a picture's path becomes labels. If no picture
            has a label file there, they are looked for beside the pictures.
        format: That of the boxes given: "cxcywh" as in the files, "ltrb" or "xywh".
        polygon_masks: Give int32 rows of (box, first vertex, past-the-last vertex), and float32
            rows of (x, y). Objects that are stored as boxes have no polygons.
        kpt_shape: For poses, the number of keypoints after each box, and 2 or 3 numbers for each.
            They are given as float32 (count, keypoints, 3), of x, y and visibility.
        flip_idx: For each keypoint, the one that takes its place in a mirror, as in the data set's
            YAML file. Without it, a flip swaps no points.
        num_classes: Refuse classes from this number on.
        skip_empty: Leave out pictures that have no objects.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        random_shuffle: Take the pictures in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
        read_ahead_bytes: For URLs, the memory that requests for later batches may take.
        cache_dir: For URLs, a local folder that keeps what was read. Ranks may share it.
        cache_bytes: The most that `cache_dir` may hold.
        storage_options: What fsspec needs to read [URLs](storage.md), such as keys and headers.
        shuffle_after_epoch: The same as `random_shuffle`.
        stick_to_shard: Accepted from DALI scripts. A shard always keeps its positions.
        pad_last_batch: The same as the pipeline's `last_batch="pad"`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shuffle_after_epoch_seed: With `shuffle_after_epoch`, the same as `seed`.
    """
