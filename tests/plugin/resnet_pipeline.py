"""ImageNet input as DALI's ResNet scripts define it. The tests change its imports alone."""

import nvidia.dali.fn as fn
import nvidia.dali.types as types
from nvidia.dali.pipeline import pipeline_def


@pipeline_def
def create_dali_pipeline(data_dir, crop, size, shard_id, num_shards, dali_cpu, is_training):
    images, labels = fn.readers.file(
        file_root=data_dir,
        shard_id=shard_id,
        num_shards=num_shards,
        random_shuffle=is_training,
        pad_last_batch=True,
        name="Reader",
    )
    device, decoder_device = ("cpu", "cpu") if dali_cpu else ("gpu", "mixed")
    if is_training:
        images = fn.decoders.image_random_crop(
            images,
            device=decoder_device,
            output_type=types.RGB,
            device_memory_padding=0 if dali_cpu else 211025920,
            host_memory_padding=0 if dali_cpu else 140544512,
            preallocate_width_hint=0 if dali_cpu else 5980,
            preallocate_height_hint=0 if dali_cpu else 6430,
            hw_decoder_load=0.65,
            random_aspect_ratio=[0.8, 1.25],
            random_area=[0.1, 1.0],
            num_attempts=100,
        )
        images = fn.resize(
            images, device=device, resize_x=crop, resize_y=crop, interp_type=types.INTERP_TRIANGULAR
        )
        mirror = fn.random.coin_flip(probability=0.5)
    else:
        images = fn.decoders.image(images, device=decoder_device, output_type=types.RGB)
        images = fn.resize(
            images,
            device=device,
            size=size,
            mode="not_smaller",
            interp_type=types.INTERP_TRIANGULAR,
        )
        mirror = False
    images = fn.crop_mirror_normalize(
        images if dali_cpu else images.gpu(),
        dtype=types.FLOAT,
        output_layout="CHW",
        crop=(crop, crop),
        mean=[0.485 * 255, 0.456 * 255, 0.406 * 255],
        std=[0.229 * 255, 0.224 * 255, 0.225 * 255],
        mirror=mirror,
    )
    return images, labels if dali_cpu else labels.gpu()


def build(data_dir, is_training, dali_cpu, rank=0, world_size=1):
    pipe = create_dali_pipeline(
        batch_size=5,
        num_threads=2,
        device_id=None if dali_cpu else 0,
        seed=12 + rank,
        exec_dynamic=True,
        prefetch_queue_depth=2,
        data_dir=str(data_dir),
        crop=224,
        size=256,
        dali_cpu=dali_cpu,
        shard_id=rank,
        num_shards=world_size,
        is_training=is_training,
    )
    pipe.build()
    return pipe


def epochs(pipe, count):
    from nvidia.dali.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy

    loader = DALIClassificationIterator(
        pipe, reader_name="Reader", last_batch_policy=LastBatchPolicy.PARTIAL
    )
    for _ in range(count):
        batches = [(data[0]["data"], data[0]["label"].squeeze(-1).long()) for data in loader]
        assert len(batches) == -(-loader._size // pipe.max_batch_size)
        yield batches
        loader.reset()
