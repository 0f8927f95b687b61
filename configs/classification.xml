<?xml version="1.0" ?>
<!-- The defaults. An absent or negative value means the default, and a flag wins over its element. -->
<RandomForestConfig>
	<MaxDepth>40</MaxDepth>
	<TreesNum>200</TreesNum>
	<SplitVariables>-1</SplitVariables> <!-- floor(sqrt(features)) -->
	<MinSamplesSplit>5</MinSamplesSplit>
	<Randomness>1</Randomness>
	<Voting>soft</Voting>
</RandomForestConfig>
