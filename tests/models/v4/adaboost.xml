<?xml version="1.0"?>
<MethodSetup Method="BDT::rfcli">
  <GeneralInfo>
    <Info name="TMVA Release" value="4.2.1 [262657]"/>
    <Info name="ROOT Release" value="6.38/04 [402948]"/>
    <Info name="Creator" value="rfcli"/>
    <Info name="Training events" value="400"/>
    <Info name="AnalysisType" value="Classification"/>
    <Info name="rfcli" value="{%22version%22%3A4,%22n_features%22%3A2,%22classes%22%3A[false,true],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[{%22name%22%3A%22size%22},{%22name%22%3A%22rate%22,%22unit%22%3A%22%25%22,%22largest_fraction%22%3A0.9999}],%22targets%22%3A[{%22name%22%3A%22high%22}],%22weights%22%3A[],%22groups%22%3A[],%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22rate%22,%22high%22],%22mixes_conventions%22%3Afalse,%22knows_units%22%3Atrue,%22missing%22%3A[],%22not_missing%22%3A[],%22percent%22%3Anull,%22time_zone%22%3Anull,%22exact_spelling%22%3Afalse},%22options%22%3A{%22method%22%3A%22adaboost%22,%22max_depth%22%3A2,%22trees%22%3A20,%22cuts%22%3A20,%22priors%22%3A[],%22calibrate%22%3Atrue,%22seed%22%3A0,%22holdout%22%3A0.0,%22signal_class%22%3A%22True%22,%22min_node_size%22%3A5.0,%22min_events%22%3A0,%22separation%22%3A%22misclassification%22,%22beta%22%3A1.0,%22purity_leaves%22%3Afalse,%22bagged_boost%22%3Afalse,%22bagged_fraction%22%3A0.6,%22balance_classes%22%3Afalse,%22negative_weights%22%3A%22inverse%22},%22n_training_rows%22%3A400,%22output%22%3A{%22pooling%22%3A%22vote%22,%22tree_weight%22%3A[],%22log_odds%22%3A[2.0,0.602]},%22intervals%22%3Anull,%22boosting%22%3A{%22gain%22%3A[0.1977085390985715,0.8022914609014286],%22tmva_ranking%22%3A[0.413131936990001,0.5868680630099989],%22spectators%22%3A[]},%22fingerprint%22%3A%2270e83cb31d7c8408%20a18fdaf5b3c3ff36%22,%22merged_runs%22%3A[],%22saw_missing%22%3Atrue,%22is_weighted%22%3Afalse,%22sketches%22%3A[{%22rounding%22%3A{%22features%22%3A[0,1],%22exponents%22%3A[-18,-21],%22row_bits%22%3A11},%22digest%22%3A%224514a3a112949426%22,%22chance%22%3A0.0312,%22coverage%22%3A4294967296,%22hash_bits%22%3A15,%22hashes%22%3A[%22CQAAAA8AAABCAQAAogEAAFUCAAB0AgAA3gIAAGwDAACBAwAAxwMAAOoDAABEBAAAfgUAAL8FAAA_BwAAgQcAAKkHAAAzCAAAQQgAAEIIAADSCAAA-ggAABIJAABYCQAAawkAAMcJAAD8CQAAVwoAAGYKAAA4CwAAwAsAAMoLAAAQDQAAHg0AAEYNAACpDQAALw4AAFwOAADsDgAApQ8AAIwQAACoEAAApBEAAPERAAAkEgAAiBIAAOMSAADrEgAADhMAALQTAADwEwAAdRQAABwVAABJFQAATBUAAGoVAAAeFgAAchYAAL0WAADbFgAAwxcAAN4XAADvFwAAMxkAAEgaAABKGgAAkBoAAKEaAADfGgAAXxsAAHEbAACkGwAAsRsAAEccAAAeHQAAYh0AAMUdAAAVHgAALB4AAL0eAADXHgAA8R4AACIfAAAKIAAAbSAAAHAgAAB-IAAAiSAAALkgAADdIAAA3iAAAFYhAABhIgAAxSIAAPYiAADzIwAALiQAADAkAABIJAAAviQAAEMlAABlJQAA4SUAABQmAAAWJgAAWiYAAJEmAADIJgAADScAAFUnAACRJwAAtCcAAPMnAAAcKAAAPCgAAG8pAADNKQAAGioAACQqAACAKgAAxSoAAFsrAABuKwAA7SsAAA0sAACILAAAriwAAK8sAAAWLQAAVS0AAJctAADNLQAA0y4AAPouAAD_LgAATi8AAHgvAAA-MAAAYDAAAHEwAAB-MAAAyzAAANUwAACZMQAAuzEAAH0yAACRMgAA1DIAAOcyAAAwMwAANDMAAIczAACtMwAA0jMAAGg0AABvNAAArDQAALc0AADTNAAAXjUAALg1AADzNQAAHDYAAFk2AACNNgAArzYAAAk3AAAMNwAAQzcAAHw3AADHNwAAKTkAAGA5AAC8OQAA0TkAAFI6AADHOgAAyjoAAFs7AADhOwAACTwAAAs9AAAmPQAAPD0AAF49AADqPQAAST4AAHE-AADnPgAAbj8AAO0_AAClQAAABEIAAERCAACsQgAAB0MAADZDAABJQwAAkkMAAP5DAAAuRAAAR0QAAEtEAABSRAAAfkQAAJFEAACWRAAAJ0UAAEFFAABtRQAAmkUAABFGAAAjRgAAP0YAAEdGAABvRgAA-UYAABRHAAAiRwAA5kcAAPdHAAD5RwAA_UcAAI9JAAAASgAAUkoAAKVKAABlSwAAwUsAAGNMAABNTQAA_E0AAChOAABKTgAAAU8AAGBPAAAvUAAAelAAAIhQAAC5UAAA_FAAAARRAABHUQAAXlEAANBRAABuUgAAhlIAAEtTAAC8UwAAvVMAAMhTAADhUwAAJlQAAF9UAABpVAAAo1QAAOBUAABCVQAAS1UAANdVAADaVQAAEVYAABdWAAAmVgAApFYAAPdWAAAdVwAAJ1cAAFhXAACNVwAAsFcAADVYAADDWAAAAVkAADZZAAACWgAAgFoAAIdaAACcWgAAu1oAAM5aAADUWgAA6FoAADdbAABxWwAAE1wAAF5cAADJXAAAzlwAAJJeAABFXwAAd18AAMJfAAD8XwAALmAAAJ5gAADkYAAA6mAAAGJhAABuYQAAqWEAANphAADgYQAA-WEAAEBiAADwYgAA-GIAAB1jAAAoYwAAv2MAACtkAABlZAAApmQAACBlAABsZQAA2WYAAH5nAACQZwAA3mcAAGRpAABLagAAVmoAAGZqAABzagAAdWoAAFBrAACBawAAcmwAAOFsAAAdbQAAMW0AAEltAACabQAAi24AANhuAAD3bgAAO28AAE5vAABNcAAA_nAAABBxAABfcQAAY3IAAHRyAACrcgAABHMAAOhzAAA8dAAAp3QAAKh0AAAFdQAAH3UAACR2AADgdgAAEXcAAI93AAC3dwAAxXcAAPl3AAAAeAAADXgAAHF4AAB1eAAA7ngAAPt4AABmeQAAbXkAAH95AACEeQAAEnoAAGt6AABuegAAl3oAAB97AABWewAATHwAAAx9AAAZfQAAKn0AADB9AAAxfQAATH0AAOF9AADnfQAAqX4AACF_AACsfwAAwH8AAA%3D%3D%22,%22tw8AABYVAAAoGAAAKEAAAExCAACJSwAA%22,%22%22]}]}"/>
  </GeneralInfo>
  <Options>
    <Option name="NTrees" modified="Yes">20</Option>
    <Option name="MaxDepth" modified="Yes">2</Option>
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
  <Variables NVar="2">
    <Variable VarIndex="0" Expression="size" Label="size" Title="size" Unit="" Internal="size" Type="F" Min="0" Max="1"/>
    <Variable VarIndex="1" Expression="rate" Label="rate" Title="rate" Unit="" Internal="rate" Type="F" Min="0" Max="1"/>
  </Variables>
  <Spectators NSpec="0"/>
  <Classes NClass="2">
    <Class Name="Signal" Index="0"/>
    <Class Name="Background" Index="1"/>
  </Classes>
  <Transformations NTransformations="0"/>
  <MVAPdfs/>
  <Weights NTrees="20" AnalysisType="0">
    <BinaryTree type="DecisionTree" boostWeight="1.6582280766035324" itree="0">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.3738095462322235" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.37380952380952387" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="345"/>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.4357143044471741" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.43571428571428567">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="24"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="31"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="1.0769044801698417" itree="1">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.17571429908275604" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.17571428571428566">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="199"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="-0.6178094744682312" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.617809523809524">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="29"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="172"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.5466265142686356" itree="2">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.46104761958122253" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.46104761904761826" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="296"/>
        <Node pos="r" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="104"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.6355048311263346" itree="3">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.07666666805744171" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.07666666666666669">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="109"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="-0.9842857122421265" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.9842857142857147" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="63"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="228"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.6228921478597383" itree="4">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.19019046425819397" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.1901904761904765" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.11571428924798965" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.11571428571428569">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="93"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="114"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="193"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.2570605465191954" itree="5">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.46104761958122253" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.46104761904761826" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="296"/>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.1842857152223587" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.18428571428571427">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="34"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="70"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.4009368681740757" itree="6">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.07666666805744171" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.07666666666666669">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="109"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="-0.7311428189277649" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.7311428571428575" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="77"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="214"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.4272676569725794" itree="7">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="1.1122857332229614" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.112285714285714">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.14428572356700897" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.14428571428571427">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="152"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="163"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.2442857176065445" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.24428571428571427">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="41"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="44"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.4083791769308297" itree="8">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.2747619152069092" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.2747619047619048" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="1.7633334398269653" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.7633333333333334">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="249"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="32"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.42000001668930054" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.4200000017881393" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="84"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="35"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.2791069220662803" itree="9">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.8414285182952881" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.8414285714285719" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="113"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.09685714542865753" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.09685714285714268">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="130"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="157"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.25287155864798916" itree="10">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.46104761958122253" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.46104761904761826">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.2728571593761444" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.2728571428571428" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="206"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="48"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="146"/>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.42162211506674785" itree="11">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.32428571581840515" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.32428571428571434" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.095238097012043" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.09523809523809526">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="120"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="194"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.4347619116306305" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.43476190476190474" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="55"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="31"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.28769668929986636" itree="12">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.3738095462322235" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.37380952380952387" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.15666668117046356" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.15666666666666665" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="183"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="162"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.5597143173217773" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.5597142857142855">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="20"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="35"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.21995471194383828" itree="13">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.2747619152069092" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.2747619047619048" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.11571428924798965" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.11571428571428569" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="142"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="139"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.42000001668930054" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.4200000017881393" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="84"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="35"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.3365443050544595" itree="14">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.3738095462322235" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.37380952380952387" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="1" Cut="0.3395238220691681" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.33952380952380945" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="320"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="25"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.7685714364051819" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.7685714285714282" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="33"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="22"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.15476028959903684" itree="15">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.8414285182952881" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.8414285714285719" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="113"/>
        <Node pos="r" depth="1" NCoef="0" IVar="1" Cut="0.3457143008708954" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.34571428571428564" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="226"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="61"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.17528911398251848" itree="16">
      <Node pos="s" depth="0" NCoef="0" IVar="1" Cut="0.3738095462322235" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.37380952380952387" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="345"/>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.5597143173217773" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.5597142857142855">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="20"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="35"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.14848722047426685" itree="17">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="-0.5158094763755798" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.5158095238095245">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-0.6843809485435486" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.6843809523809526" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="89"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="26"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="0.8516666889190674" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.8516666666666665" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="219"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="66"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.16665717764996554" itree="18">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.46104761958122253" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.46104761904761826">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="0.2508571445941925" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.25085714285714283" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="222"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="32"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="2.0896191596984863" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="2.0896190476190473">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="101"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="45"/>
        </Node>
      </Node>
    </BinaryTree>
    <BinaryTree type="DecisionTree" boostWeight="0.20437715812596205" itree="19">
      <Node pos="s" depth="0" NCoef="0" IVar="0" Cut="0.13542857766151428" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="0.135428571428571" missing="left">
        <Node pos="l" depth="1" NCoef="0" IVar="0" Cut="-0.4308571219444275" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="-0.4308571428571433">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="130"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="119"/>
        </Node>
        <Node pos="r" depth="1" NCoef="0" IVar="0" Cut="1.1126667261123657" cType="1" res="-99" rms="0" purity="0.5" nType="0" exact="1.1126666666666665" missing="left">
          <Node pos="l" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="0" nType="-1" events="108"/>
          <Node pos="r" depth="2" NCoef="0" IVar="-1" Cut="0" cType="1" res="-99" rms="0" purity="1" nType="1" events="43"/>
        </Node>
      </Node>
    </BinaryTree>
  </Weights>
</MethodSetup>
