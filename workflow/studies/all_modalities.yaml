# The demo with every kind of scan, on fewer people. docs/configuration.md lists every key.

source:
  kind: demo
  people: 12
  voxel_mm: 2

modalities: [t1, t2star, amyloid, fdg, tau, fmri, dwi, asl, clinical]

tasks:
  mci24: {kind: conversion, horizon_months: 24}

models:
  logistic: {}
  hgnn_plus: {}

evaluation: {folds: 3, repeats: 1, seed: 0}
