"""What the speed targets are measured against: python benchmarks/plain.py plain|evidently|skore FILE OUTPUT"""

import os
import sys

import pandas as pd


def plain(table, output):
    """The script that people write for themselves."""
    from matplotlib.figure import Figure
    from sklearn import metrics
    from sklearn.calibration import CalibrationDisplay

    truth, scores = table.y_true, table.y_score
    predicted = (scores >= 0.5).astype(int)
    print(metrics.classification_report(truth, predicted), metrics.matthews_corrcoef(truth, predicted))
    for metric in (metrics.roc_auc_score, metrics.average_precision_score, metrics.log_loss, metrics.brier_score_loss):
        print(metric(truth, scores))
    figure = Figure(figsize=(10, 8))
    roc, precision_recall, calibration, confusion = figure.subplots(2, 2).flat
    metrics.RocCurveDisplay.from_predictions(truth, scores, ax=roc)
    metrics.PrecisionRecallDisplay.from_predictions(truth, scores, ax=precision_recall)
    CalibrationDisplay.from_predictions(truth, scores, n_bins=10, ax=calibration)
    metrics.ConfusionMatrixDisplay.from_predictions(truth, predicted, ax=confusion)
    figure.savefig(output, format="png")


def evidently(table, output):
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    definition = DataDefinition(classification=[BinaryClassification(target="y_true", prediction_probas="y_score")])
    Report([ClassificationPreset()]).run(Dataset.from_pandas(table, data_definition=definition)).save_html(output)


def skore(table, output):
    """Its metrics table, without curves. It takes an estimator, so this one hands the scores back."""
    import numpy as np
    from sklearn.base import BaseEstimator, ClassifierMixin
    from skore import EstimatorReport

    class Scored(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict_proba(self, X):
            return np.column_stack([1 - X.y_score, X.y_score])

        def predict(self, X):
            return (X.y_score >= 0.5).to_numpy(int)

    features = table[["y_score"]]
    report = EstimatorReport(Scored().fit(features, table.y_true), X_test=features, y_test=table.y_true)
    pd.DataFrame(report.metrics.summarize().frame()).to_html(output)


if __name__ == "__main__":
    os.environ.update(DO_NOT_TRACK="1", EVIDENTLY_DISABLE_TELEMETRY="1", MPLBACKEND="agg")
    {"plain": plain, "evidently": evidently, "skore": skore}[sys.argv[1]](pd.read_csv(sys.argv[2]), sys.argv[3])
