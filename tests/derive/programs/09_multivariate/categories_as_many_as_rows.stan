// outcomes: pick 3
// data: {"N": 3, "pick": [2, 3, 3]}
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  pick ~ categorical_logit(beta);
}
