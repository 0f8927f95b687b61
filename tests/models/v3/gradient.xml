<?xml version="1.0"?>
<MethodSetup Method="BDT::rfcli">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="rfcli"/>
    <Info name="Training events" value="400"/>
    <Info name="AnalysisType" value="Classification"/>
    <Info name="rfcli" value="{%22version%22%3A3,%22n_features%22%3A1,%22classes%22%3A[%22high%22,%22low%22],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22]],%22targets%22%3A[],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22],%22missing%22%3A[],%22date_order%22%3Anull,%22decimal%22%3A%22.%22,%22group%22%3Anull},%22options%22%3A{%22method%22%3A%22gradient%22,%22max_depth%22%3A2,%22trees%22%3A3,%22cuts%22%3A32,%22priors%22%3A[],%22seed%22%3A0,%22holdout%22%3A0.0,%22signal_class%22%3A%22high%22,%22min_node_size%22%3A0.2,%22min_events%22%3A0,%22shrinkage%22%3A0.05,%22bagged_boost%22%3Afalse,%22bagged_fraction%22%3A0.6,%22balance_classes%22%3Afalse,%22negative_weights%22%3A%22inverse%22},%22n_training_rows%22%3A400,%22calibration%22%3Anull,%22boosting%22%3A{%22tree_weight%22%3A[],%22signal%22%3A0,%22ranking%22%3A[1.0],%22transform%22%3Anull,%22answers_missing%22%3Atrue},%22fingerprint%22%3A%22f2530bc9ced682e8%22,%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">3</Option>
    <Option name="MaxDepth" modified="Yes">2</Option>
    <Option name="MinNodeSize" modified="Yes">0.2%</Option>
    <Option name="nEventsMin" modified="Yes">0</Option>
    <Option name="nCuts" modified="Yes">32</Option>
    <Option name="Shrinkage" modified="Yes">0.05</Option>
    <Option name="UseBaggedBoost" modified="Yes">False</Option>
    <Option name="BaggedSampleFraction" modified="Yes">0.6</Option>
    <Option name="NegWeightTreatment" modified="Yes">InverseBoostNegWeights</Option>
    <Option name="BoostType" modified="Yes">Grad</Option>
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
  <Weights NTrees="3" AnalysisType="1">
    <BinaryTree type="DecisionTree" boostWeight="1" itree="0">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.6638181805610657" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.6638181818181826">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-1.5116362571716309" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-1.5116363636363639">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.05" rms="0" purity="0.5" nType="-99" events="13"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.03354430379746836" rms="0" purity="0.5" nType="-99" events="79"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.9195758104324341" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.9195757575757573" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.0008064516129032258" rms="0" purity="0.5" nType="-99" events="248"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.035" rms="0" purity="0.5" nType="-99" events="60"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="1" itree="1">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.6638181805610657" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.6638181818181826">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-1.5116362571716309" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-1.5116363636363639">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.04762093545091032" rms="0" purity="0.5" nType="-99" events="13"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.03190358905801742" rms="0" purity="0.5" nType="-99" events="79"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.9195758104324341" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.9195757575757573" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.0007661295392581596" rms="0" purity="0.5" nType="-99" events="248"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.0332914629932855" rms="0" purity="0.5" nType="-99" events="60"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="1" itree="2">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.6638181805610657" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.6638181818181826">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-1.5116362571716309" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-1.5116363636363639">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.04556589155902791" rms="0" purity="0.5" nType="-99" events="13"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.030406446274732976" rms="0" purity="0.5" nType="-99" events="79"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.9195758104324341" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.9195757575757573" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.0007278244200307991" rms="0" purity="0.5" nType="-99" events="248"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.03173828477460108" rms="0" purity="0.5" nType="-99" events="60"/>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
