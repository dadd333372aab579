// outcomes: y 5
// check: units
// replicates: unchecked
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += log_diff_exp(normal_lcdf(y[i] + 0.5 | b * x[i], s), normal_lcdf(y[i] - 0.5 | b * x[i], s));  // no replicates: interval
}
