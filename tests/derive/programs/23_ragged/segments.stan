// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  array[J] int sizes;
  vector[N] y;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  int pos = 1;
  for (j in 1:J) {
    segment(y, pos, sizes[j]) ~ normal(alpha[j], tau[j]);
    pos += sizes[j];
  }
}
