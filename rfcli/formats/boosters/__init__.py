"""The model files of XGBoost and LightGBM. Treelite reads their trees."""
