// outcomes: Y 2
// check: units
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (j in 1:J) {
    vector[2] f = rep_vector(-log(2), 2);
    for (k in 1:K) {
      vector[2] old = f;
      f[1] = log_mix(p, old[1], old[2]) + normal_lpdf(Y[j, k] | a, s);
      f[2] = log_mix(p, old[2], old[1]) + normal_lpdf(Y[j, k] | b, s);
    }
    target += log_sum_exp(f);  // no replicates: hand
  }
}
