<?xml version="1.0" ?>
<!-- Extremely randomized trees (Geurts, Ernst and Wehenkel, 2006), for either task.
     Every tree sees every row, so there is no out-of-bag error. -->
<RandomForestConfig>
	<Randomness>3</Randomness>
	<Bootstrap>false</Bootstrap>
</RandomForestConfig>
