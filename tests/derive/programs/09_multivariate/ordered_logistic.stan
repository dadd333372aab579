// outcomes: pick 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  real b;
  ordered[K - 1] cuts;
}
model {
  b ~ normal(0.5, 2);  // prior
  cuts ~ normal(0, 2);  // prior
  pick ~ ordered_logistic(b * x, cuts);
}
