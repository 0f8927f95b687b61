<?xml version="1.0"?>
<MethodSetup Method="BDT::rfcli">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="rfcli"/>
    <Info name="Training events" value="120"/>
    <Info name="AnalysisType" value="Classification"/>
    <Info name="rfcli" value="{%22version%22%3A3,%22n_features%22%3A1,%22classes%22%3A[false,true],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22]],%22targets%22%3A[%22high%22],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22score%22,%22high%22,%22twice%22],%22missing%22%3A[],%22date_order%22%3Anull,%22decimal%22%3A%22.%22,%22group%22%3Anull},%22options%22%3A{%22method%22%3A%22adaboost%22,%22max_depth%22%3A3,%22trees%22%3A2,%22cuts%22%3A20,%22priors%22%3A[],%22seed%22%3A0,%22holdout%22%3A0.0,%22signal_class%22%3A%22True%22,%22min_node_size%22%3A5.0,%22min_events%22%3A0,%22separation%22%3A%22misclassification%22,%22beta%22%3A1.0,%22purity_leaves%22%3Afalse,%22bagged_boost%22%3Afalse,%22bagged_fraction%22%3A0.6,%22balance_classes%22%3Afalse,%22negative_weights%22%3A%22inverse%22},%22n_training_rows%22%3A120,%22calibration%22%3Anull,%22boosting%22%3A{%22tree_weight%22%3A[],%22signal%22%3A1,%22ranking%22%3A[1.0],%22transform%22%3Anull,%22answers_missing%22%3Atrue},%22fingerprint%22%3A%22d8ec273a02e21cdd%202e59ae016bf0d8a8%22,%22merged_runs%22%3A[],%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">2</Option>
    <Option name="MaxDepth" modified="Yes">3</Option>
    <Option name="MinNodeSize" modified="Yes">5.0%</Option>
    <Option name="nEventsMin" modified="Yes">0</Option>
    <Option name="nCuts" modified="Yes">20</Option>
    <Option name="SeparationType" modified="Yes">MisClassificationError</Option>
    <Option name="AdaBoostBeta" modified="Yes">1.0</Option>
    <Option name="UseBaggedBoost" modified="Yes">False</Option>
    <Option name="BaggedSampleFraction" modified="Yes">0.6</Option>
    <Option name="NegWeightTreatment" modified="Yes">InverseBoostNegWeights</Option>
    <Option name="BoostType" modified="Yes">AdaBoost</Option>
    <Option name="UseYesNoLeaf" modified="Yes">True</Option>
    <Option name="SkipNormalization" modified="Yes">True</Option>
  </Options>
  <Variables NVar="1">
    <Variable VarIndex="0" Expression="size" Label="size" Title="size" Unit="" Internal="size" Type="F" Min="0" Max="1"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NTrees="2" AnalysisType="0">
    <BinaryTree type="DecisionTree" boostWeight="1.0986122886681098" itree="0">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.3536190688610077" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.3536190476190472" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="73"/>
        <Node pos="r" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="47"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.7691330875378651" itree="1">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="1.58990478515625" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.5899047619047608">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="108"/>
        <Node pos="r" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="12"/>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
