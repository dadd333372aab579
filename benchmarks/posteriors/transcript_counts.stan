// Counts of one transcript in many cells, from bursts of expression.
data {
  int<lower=0> N;
  array[N] int<lower=0> count;
}
parameters {
  real<lower=0> frequency;
  real<lower=0> burst;
}
model {
  frequency ~ lognormal(0, 2);
  burst ~ lognormal(2, 2);
  count ~ neg_binomial(frequency, 1 / burst);
}
