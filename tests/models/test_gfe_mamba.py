import copy

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from torch.nn import functional

from cogcast.demo import direct, disease
from cogcast.errors import StudyError
from cogcast.features import volumes
from cogcast.models.gfe_mamba import classifier, generator, perceptual, pretraining
from cogcast.models.gfe_mamba.models import GFEMamba
from cogcast.models.gfe_mamba.pretraining import PetGenerator

QUICK = {"size": "small", "pet": "amyloid", "epochs": 2, "generator_epochs": 1}
PARTS = {"latents", "attention.mri", "attention.pet", "middle.blocks"}


def scan_pairs(count, seed):
    """Each head lies in a place of its own, so that the MRI says much about the PET."""
    scans = direct.scans(disease.invent(count, seed))
    shifts = np.random.default_rng(seed).integers(-2, 3, (count, 3))
    mri, pet = (
        volumes.column(
            np.roll(cell, shift, (0, 1, 2)) for cell, shift in zip(scans[name]["voxels"], shifts, strict=True)
        )
        for name in ("t1", "amyloid")
    )
    return scans["t1"].drop(columns="voxels").assign(mri=mri, pet=pet)


def mamba_block(block, tokens, size):
    """Gu and Dao's block, token by token: a causal convolution over four, the selective recurrence, and a gate."""
    x, gate = block.in_proj(tokens).chunk(2, dim=-1)
    x = functional.silu(
        (functional.pad(x, (0, 0, 3, 0)).unfold(1, 4, 1) * block.conv1d.weight[:, 0]).sum(dim=-1) + block.conv1d.bias
    )
    delta, B, C = block.x_proj(x).tensor_split([-2 * size.state, -size.state], dim=-1)
    delta, A = functional.softplus(block.dt_proj(delta)), -block.A_log.exp()
    state, steps = torch.zeros(len(x), 2 * size.width, size.state), []
    for t in range(x.shape[1]):
        state = torch.exp(delta[:, t, :, None] * A) * state + (delta[:, t] * x[:, t])[..., None] * B[:, t, None]
        steps.append((state * C[:, t, None]).sum(dim=-1) + block.D * x[:, t])
    return block.out_proj(torch.stack(steps, dim=1) * functional.silu(gate))


@settings(max_examples=10)
@given(st.integers(1, 70), st.integers(0, 99))
def test_the_classifier_runs_the_selective_recurrence_over_its_tokens(length, seed):
    torch.manual_seed(seed)
    size = classifier.SIZES["small"]
    network = classifier.Classifier(size, {"mri_tokens": (length, 5), "numbers": (3,)}, levels=2, classes=2)
    latents, numbers, codes = torch.randn(2, length, 5), torch.randn(2, 3), torch.randint(4, (2, 3))
    found = network({"mri_tokens": latents, "numbers": numbers, "codes": codes})

    tokens = torch.cat([network.latents["mri_tokens"](latents), network.table(numbers, codes)], dim=1)
    mamba, norm = network.mamba
    for layer in mamba.layers:
        tokens = tokens + mamba_block(layer.mixer, layer.norm(tokens), size)
    expected = network.out(norm(tokens).mean(dim=1))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.mean(), list(mamba.parameters())) for y in (found, expected)))


def test_slice_attention_is_multi_head_attention():
    ours, y, volume = classifier.SliceAttention(30, 8, 4), torch.randn(3, 8), torch.randn(3, 5, 6, 7)
    theirs = torch.nn.MultiheadAttention(8, 4, kdim=30, vdim=30, batch_first=True)
    theirs.q_proj_weight, theirs.k_proj_weight, theirs.v_proj_weight = (
        ours.query.weight,
        ours.key.weight,
        ours.value.weight,
    )
    theirs.in_proj_bias.data[:8], theirs.out_proj = ours.query.bias.data, ours.out
    slices = volume.flatten(1, 2).mT
    torch.testing.assert_close(ours(y, volume), theirs(y[:, None], slices, slices)[0][:, 0])


def test_patches_are_pieces_of_axial_slices():
    latent = torch.randn(2, 3, 8, 4, 5)
    patches = generator._patches(latent, 4)
    torch.testing.assert_close(patches[1, 3], latent[1, :, 4:, :, 1])
    torch.testing.assert_close(generator._unpatch(patches, latent.shape), latent)


def test_the_papers_size_has_its_shapes():
    with torch.device("meta"):
        generated = generator.Generator("paper", vit=True)(torch.zeros(2, 1, 160, 160, 96))
    assert [tuple(part.shape) for part in generated] == [(2, 1, 160, 160, 96), (2, 24, 512), (2, 24, 512)]


def test_fidelity_is_mae_psnr_and_ssim():
    real, generated = np.random.default_rng(0).random((2, 12, 12, 12))
    generated = (real + generated) / 2
    found = pretraining.fidelity(*(torch.tensor(volume).float()[None, None] for volume in (generated, real)))

    def mean(values):
        return ndimage.uniform_filter(values, 7)[3:-3, 3:-3, 3:-3]

    a, b = mean(real), mean(generated)
    spreads, shared = mean(real**2) - a**2 + mean(generated**2) - b**2, mean(real * generated) - a * b
    ssim = (2 * a * b + 1e-4) * (2 * shared + 9e-4) / ((a**2 + b**2 + 1e-4) * (spreads + 9e-4))
    error = real - generated
    expected = {"mae": np.abs(error).mean(), "psnr": 10 * np.log10(1 / (error**2).mean()), "ssim": ssim.mean()}
    assert {name: value.item() for name, value in found.items()} == pytest.approx(expected, rel=1e-3)


@pytest.mark.slow
def test_generated_pet_is_nearer_to_the_truth_than_the_mean_pet():
    model = PetGenerator(size="small", generator_epochs=12)
    state = model.fit(scan_pairs(60, 5))
    figures, slices = model.assess(state, scan_pairs(20, 6))
    assert figures["mae"].mean() < figures["mae_of_mean"].mean()
    assert np.isfinite(state["curve"]["discriminator"][pretraining.QUIET_EPOCHS :]).all()
    assert slices.shape == (20, 3, 32, 32)


def test_vgg19_reads_the_layers_of_torchvisions_file():
    assert [key for key in perceptual.vgg19().state_dict() if "weight" in key] == [
        f"features.{at}.weight" for at in (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25)
    ]


@pytest.mark.parametrize("name", ["vgg19", "resnet18"])
def test_the_perceptual_loss_trains_the_generator(name):
    torch.manual_seed(0)
    network = getattr(perceptual, name)()
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):  # under the default start, an image fades to rounding error on its way
            torch.nn.init.kaiming_normal_(layer.weight)
    weights = {key: value.numpy() for key, value in network.state_dict().items()}
    state = PetGenerator(size="small", perceptual=name, generator_epochs=1).fit(scan_pairs(4, 0), weights)
    assert state["curve"]["perceptual"] > 0


def test_the_real_interval_cannot_change_a_score_but_the_requested_one_does(pairs):
    interval = ("covariate", "0", "interval_days")
    fitted = GFEMamba(**QUICK).fit(pairs.X, pairs.y)
    expected, X = fitted.predict_proba(pairs.X), pairs.X.copy()
    X[interval] = np.where(pairs.y == "pMCI", 5000.0, np.nan)
    np.testing.assert_array_equal(fitted.predict_proba(X), expected)
    assert np.abs(copy.copy(fitted).set_params(interval_days=900).predict_proba(pairs.X) - expected).max() > 1e-4
    assert np.abs(GFEMamba(**QUICK).fit(X, pairs.y).predict_proba(pairs.X) - expected).max() > 1e-4  # it trains


@pytest.mark.parametrize(
    ("off", "gone", "ignored"),
    [
        (None, set(), {"amyloid"}),
        ("generative", {"latents", "attention.pet", "middle.blocks"}, {"amyloid"}),
        ("cross_attention", {"attention.mri", "attention.pet"}, {"amyloid"}),
        ("vit", {"middle.blocks"}, {"amyloid"}),
        ("images", PARTS, {"amyloid", "t1"}),
        ("table", set(), {"amyloid", "clinical"}),
    ],
)
def test_each_ablation_loses_its_part_and_no_other(imaged, off, gone, ignored):
    fitted = GFEMamba(**QUICK | ({off: False} if off else {})).fit(imaged.X, imaged.y)
    state = fitted.state_["model"]
    names = [*state["weights"], *state.get("generator", {}).get("weights", [])]
    assert {part for part in PARTS if not any(name.startswith(part) for name in names)} == gone
    X = imaged.X[:8]
    without = {name: fitted.predict_proba(X.drop(columns=name, level=0)) for name in ("amyloid", "t1", "clinical")}
    expected = fitted.predict_proba(X)
    assert {name for name, found in without.items() if np.array_equal(found, expected)} == ignored


def test_a_generator_without_pairs_says_what_to_change(imaged):
    with pytest.raises(StudyError, match="pair_days, or choose another pet"):
        GFEMamba(size="small").fit(imaged.X, imaged.y)


def test_a_pet_is_paired_with_the_persons_nearest_mri():
    mri = pd.DataFrame({"participant_id": list("aab"), "day": [0.0, 100, 50], "voxels": ["a0", "a100", "b50"]})
    pet = pd.DataFrame({"participant_id": list("aabc"), "day": [95.0, 50, 41, 50], "voxels": list("wxyz")})
    assert volumes.pair(mri, pet, 10)[["mri", "pet"]].to_numpy().tolist() == [["a100", "w"], ["b50", "y"]]
