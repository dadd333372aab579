// A random-effects meta-analysis of a few studies, non-centred.
data {
  int<lower=0> J;
  vector[J] estimate;
  vector<lower=0>[J] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] theta = mu + tau * z;
}
model {
  mu ~ normal(0, 1);
  tau ~ normal(0, 0.5);
  z ~ std_normal();
  estimate ~ normal(theta, se);
}
