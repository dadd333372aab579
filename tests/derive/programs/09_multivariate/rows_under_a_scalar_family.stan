// outcomes: V 8
data {
  int<lower=1> J;
  int<lower=0> M;
  array[M] vector[J] V;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  for (i in 1:M) V[i] ~ normal(alpha, tau);
}
