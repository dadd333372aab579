// outcomes: c 1
// check: units
// replicates: unchecked
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  c ~ multinomial(softmax(b * x));  // no log_lik: one joint term
}
