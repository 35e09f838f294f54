"""Multi-task feature selection over modalities and visits, then a multi-kernel SVM: THM2TFS and its relatives."""
