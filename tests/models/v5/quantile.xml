<?xml version="1.0"?>
<MethodSetup Method="BDT::rfcli">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="rfcli"/>
    <Info name="Training events" value="150"/>
    <Info name="AnalysisType" value="Regression"/>
    <Info name="rfcli" value="{%22version%22%3A5,%22n_features%22%3A1,%22classes%22%3A[],%22n_targets%22%3A1,%22layout%22%3A{%22features%22%3A[{%22name%22%3A%22size%22}],%22targets%22%3A[{%22name%22%3A%22score%22}],%22weights%22%3A[],%22groups%22%3A[],%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22score%22,%22count%22],%22mixes_conventions%22%3Afalse,%22knows_units%22%3Atrue,%22missing%22%3A[],%22not_missing%22%3A[],%22percent%22%3Anull,%22time_zone%22%3Anull,%22exact_spelling%22%3Afalse},%22options%22%3A{%22method%22%3A%22gradient%22,%22max_depth%22%3A2,%22trees%22%3A3,%22split_variables%22%3A1,%22min_samples_leaf%22%3A10,%22bins%22%3A255,%22priors%22%3A[],%22patience%22%3A0,%22seed%22%3A0,%22holdout%22%3A0.0,%22signal_class%22%3A%22%22,%22min_node_size%22%3A0.0,%22min_events%22%3A0,%22shrinkage%22%3A0.05,%22loss%22%3A%22quantile%22,%22quantile%22%3A0.5,%22split_noise%22%3A0.7,%22l2%22%3A2.0,%22monotone%22%3A%22%22,%22bagged_boost%22%3Atrue,%22bagged_fraction%22%3A0.8,%22balance_classes%22%3Afalse,%22negative_weights%22%3A%22inverse%22},%22n_training_rows%22%3A150,%22output%22%3A{%22pooling%22%3A%22sum%22,%22tree_weight%22%3A[]},%22intervals%22%3Anull,%22boosting%22%3A{%22gain%22%3A[1.0],%22tmva_ranking%22%3A[1.0],%22ranking_sums%22%3A[[28.89856210250163],[3.0]],%22validation%22%3Anull,%22spectators%22%3A[],%22trained_by%22%3Anull},%22fingerprint%22%3A%22a89e944222cc427b%2040b3006c5376d532%22,%22merged_runs%22%3A[],%22saw_missing%22%3Atrue,%22is_weighted%22%3Afalse,%22sketches%22%3A[{%22rounding%22%3A{%22features%22%3A[0],%22exponents%22%3A[-18,-17],%22row_bits%22%3A6},%22digest%22%3A%22811367609312231b%22,%22chance%22%3A0.00332,%22coverage%22%3A4294967296,%22hash_bits%22%3A14,%22hashes%22%3A[%22QgAAAHwAAAAoAQAAsQEAAMcBAADOAQAAFAIAAH4DAACgAwAA3wMAAEkEAABkBAAAFgUAAEQFAABsBgAAIQcAAGoHAAAgCAAAAgoAAAcKAABRCgAAkQoAAK0KAABDCwAAcwsAANwLAABNDAAAHA0AACcNAABuDQAAxA0AAOkNAAAjDgAAMg4AAL8OAADUDgAAcQ8AAMAPAABREAAA3BAAAN4QAADoEQAADBIAAEoSAAA6EwAAERQAAFsUAACiFAAArhQAAEsWAABfFgAA0hYAAFIXAABFGAAAUBgAACQZAAAtGQAARBkAAEYZAADnGgAAABwAAKQcAADLHAAA5xwAACsdAADPHQAASB4AAIseAACTHgAALh8AAKkfAABcIQAAKSIAAD4iAACsIgAAFSMAAEgjAACXIwAA9yMAAA8kAADcJAAAHCUAAJElAAC1JQAAXiYAAH8mAAA8JwAAVScAAL0nAAADKAAAdCgAAOAoAABIKQAAiSkAAMcqAAAtKwAANisAAJQrAADCKwAA1CsAANorAAD0KwAAji4AAO4uAABCLwAA9y8AACgwAABNMAAAhjAAAAYxAABVMQAAlDEAAKcxAACTMgAA_zIAAAQzAABZMwAA0zMAAOAzAAD-MwAASzQAAM00AABLNQAA4zUAACU3AAApNwAAaTcAAJE5AACoOQAAHDsAAPM7AAByPAAAnjwAAKA8AAC8PAAA0zwAANw8AADsPAAAJT0AAFk9AACWPQAAQD4AANA-AAADPwAART8AAFw_AABfPwAAcT8AAKs_AADfPwAA%22,%22%22,%22%22]}]}"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">3</Option>
    <Option name="MaxDepth" modified="Yes">2</Option>
    <Option name="MinNodeSize" modified="Yes">0.001%</Option>
    <Option name="nEventsMin" modified="Yes">0</Option>
    <Option name="Shrinkage" modified="Yes">0.05</Option>
    <Option name="UseBaggedBoost" modified="Yes">True</Option>
    <Option name="BaggedSampleFraction" modified="Yes">0.8</Option>
    <Option name="NegWeightTreatment" modified="Yes">InverseBoostNegWeights</Option>
    <Option name="BoostType" modified="Yes">Grad</Option>
    <Option name="UseYesNoLeaf" modified="Yes">True</Option>
    <Option name="SkipNormalization" modified="Yes">True</Option>
  </Options>
  <Variables NVar="1">
    <Variable VarIndex="0" Expression="size" Label="size" Title="size" Unit="" Internal="size" Type="F" Min="0" Max="1"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="1">
    <Class Name="Regression" Index="0"/>
  </Classes>
  <Targets NTrgt="1">
    <Target TargetIndex="0" Expression="score" Label="score" Title="score" Unit="" Internal="score" Type="F" Min="0" Max="1"/>
  </Targets>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NTrees="3" AnalysisType="1">
    <BinaryTree type="DecisionTree" boostWeight="0" itree="0">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.14699998497962952" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.14699999243021014">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.13836555555555557" rms="0" purity="0.5" nType="-99" events="43"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="1.2620000839233398" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.2620000243186948" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.01527461538461538" rms="0" purity="0.5" nType="-99" events="63"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.01642222222222222" rms="0" purity="0.5" nType="-99" events="16"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="1" itree="1">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.3684999644756317" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.36849997937679296">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-0.7084999680519104" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.7084999978542329" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.04030715020576131" rms="0" purity="0.5" nType="-99" events="25"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.057139308641975306" rms="0" purity="0.5" nType="-99" events="16"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="1.0175001621246338" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.0175001025199888" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.010813240384615385" rms="0" purity="0.5" nType="-99" events="54"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.045345145484949834" rms="0" purity="0.5" nType="-99" events="21"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="1" itree="2">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.24799998104572296" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.24799998849630359">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-0.05891762385991433" rms="0" purity="0.5" nType="-99" events="47"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="1.2620000839233398" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.2620000243186948" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.03219974395161291" rms="0" purity="0.5" nType="-99" events="60"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="0.06707892766281123" rms="0" purity="0.5" nType="-99" events="14"/>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
