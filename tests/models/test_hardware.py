"""The forms that a network takes for speed or for memory compute what its plain form does."""

from functools import partial

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._inductor.exc import InductorError

from cogcast.models.deep import hardware
from cogcast.models.hibmatch import backbone
from cogcast.models.hibmatch.network import SIZES

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture(autouse=True)
def own_random_numbers():
    with hardware.seeded(torch.device("cpu"), 0):
        yield


def small_backbone(**architecture):
    torch.manual_seed(0)
    return backbone.rearranged(backbone.stock(8, **SIZES["small"].densenet | architecture)).double()


def after_two_views(network, batch_sizes=(3,)):
    """The gradients and the buffers after steps like CroC's: two passes forward, and then one backward."""
    torch.manual_seed(1)
    like = next(network.parameters())
    for size in batch_sizes:
        first, second = (network(torch.rand(size, 1, 16, 16, 16).to(like)) for _ in range(2))
        (first * second).sum().backward()
    return {name: value.grad for name, value in network.named_parameters()} | dict(network.named_buffers())


def test_recomputing_changes_neither_gradients_nor_running_statistics():
    plain, frugal = (small_backbone(dropout_prob=0.5) for _ in range(2))
    hardware.recompute(frugal)
    torch.testing.assert_close(after_two_views(frugal), after_two_views(plain))


@pytest.mark.slow
@pytest.mark.parametrize("frugal", [False, True])
def test_each_stage_compiles_once_for_all_backbones_and_batch_sizes(frugal, monkeypatch):
    torch.compiler.reset()
    counter = CompileCounterWithBackend("aot_eager")
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=counter, fullgraph=True))
    plain, *networks = (small_backbone(block_config=(1, 1), dropout_prob=0.5) for _ in range(3))
    expected = after_two_views(plain, (3, 5))
    for network in networks:
        hardware.compile_for_training(network)
        hardware.recompute(network if frugal else [])
        torch.testing.assert_close(after_two_views(network, (3, 5)), expected)
        with torch.no_grad():
            network.eval()(torch.rand(2, 1, 16, 16, 16).double())
    assert counter.frame_count == len(plain)


@needs_gpu
@pytest.mark.parametrize("frugal", [False, True])
def test_the_gpus_compiled_kernels_compute_what_the_cpu_does(frugal):
    torch.compiler.reset()
    plain, network = small_backbone(block_config=(1, 1)), small_backbone(block_config=(1, 1))
    hardware.place(network, torch.device("cuda"))
    hardware.compile_for_training(network)
    hardware.recompute(network if frugal else [])
    torch.testing.assert_close(
        after_two_views(network, (3, 5)), after_two_views(plain, (3, 5)), check_device=False, rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize("on", DEVICES)
def test_a_devices_own_lack_of_memory_is_recognised(on):
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**55, device=on)
    assert hardware.is_out_of_memory(caught.value)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (torch.AcceleratorError("CUDA error: out of memory"), True),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"), True),
        (RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"), True),
        (InductorError(torch.OutOfMemoryError("CUDA out of memory"), None), True),
        (InductorError(MemoryError(), None), True),
        (InductorError(RuntimeError("Python.h: No such file or directory"), None), False),
        (torch.AcceleratorError("CUDA error: an illegal memory access was encountered"), False),
    ],
)
def test_a_lack_of_memory_is_told_from_other_errors(error, expected):
    assert hardware.is_out_of_memory(error) is expected
