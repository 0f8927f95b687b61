<?xml version="1.0" encoding="UTF-8"?>
<RandomClassificationForestModel>
<RF_model_parameters>
  <Trees_in_forest N="0"/>
  <Variables_to_split M="1"/>
  <MaxDepth maxdepth="2"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="320"/>
  <Variables variables_num="2"/>
  <Classes classes_num="2"/>
</Train_data_info>
<rfcli>{%22version%22%3A3,%22n_features%22%3A2,%22classes%22%3A[%22high%22,%22low%22],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22],[%22colour%22,%22category%22,[%22blue%22,%22green%22,%22red%22,%22white%22],%22%22]],%22targets%22%3A[],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22],%22missing%22%3A[],%22date_order%22%3Anull,%22decimal%22%3A%22.%22,%22group%22%3Anull},%22options%22%3A{%22method%22%3A%22forest%22,%22max_depth%22%3A2,%22trees%22%3A3,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0,%22holdout%22%3A0.2},%22n_training_rows%22%3A320,%22calibration%22%3Anull,%22boosting%22%3Anull,%22fingerprint%22%3A%22dd5ce90eccfdbe58%22,%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}</rfcli>
<TREES>
<Tree tree_index="0" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0.0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" missing="left" categories=""/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.6190476190476191" class0="0.6190476190476191" class1="0.38095238095238093" rows="21"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7878787878787878" class0="0.7878787878787878" class1="0.21212121212121213" rows="132"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7560975609756098" class0="0.24390243902439024" class1="0.7560975609756098" rows="82"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8235294117647058" class0="0.17647058823529413" class1="0.8235294117647058" rows="85"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.084" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.651"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.9117647058823529" class0="0.08823529411764706" class1="0.9117647058823529" rows="68"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5615384615384615" class0="0.43846153846153846" class1="0.5615384615384615" rows="130"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5087719298245614" class0="0.49122807017543857" class1="0.5087719298245614" rows="57"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" rows="65"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.22299999" exact="0.223" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.651"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8857142857142857" class0="0.11428571428571428" class1="0.8857142857142857" rows="70"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6390977443609023" class0="0.3609022556390977" class1="0.6390977443609023" rows="133"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5098039215686274" class0="0.5098039215686274" class1="0.49019607843137253" rows="51"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" rows="66"/>
 </Depth>
</Tree>
</TREES>
</RandomClassificationForestModel>
