// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  array[N] int<lower=1, upper=J> g;
  array[N] int<lower=0> c;
}
parameters {
  real b;
  vector[J] alpha;
}
model {
  b ~ normal(0.5, 2);  // prior
  alpha ~ normal(0, 2);  // prior
  c ~ poisson_log(alpha[g] + b * x);
}
