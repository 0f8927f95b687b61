<?xml version="1.0" ?>
<!-- Sets nothing, so every setting has its default for the task of the data. -->
<RandomForestConfig/>
