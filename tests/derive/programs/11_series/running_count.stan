// outcomes: B 8
// check: series
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
transformed data {
  matrix[J, T] so_far;
  for (j in 1:J) {
    so_far[j, 1] = 0;
    for (i in 2:T) so_far[j, i] = so_far[j, i - 1] + B[j, i - 1];
  }
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (j in 1:J) {
    for (i in 1:T) B[j, i] ~ bernoulli_logit(a - 1.5 * so_far[j, i]);
  }
}
